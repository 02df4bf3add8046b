//! The classes and colours that other models were trained on.
//!
//! A row is an id, a colour and a name, and then other names that it stands in for.

use crate::scene::names::normalized;

/// COCO's 133 panoptic classes (Kirillov, He, Girshick, Rother and Dollár, 2019), with the colours of
/// `cocodataset/panopticapi`. A merged class has the COCO-Stuff id of its namesake.
pub(super) const COCO: Palette = Palette(
    "\
    1 dc143c person; 2 770b20 bicycle; 3 00008e car; 4 0000e6 motorcycle; 5 6a00e4 airplane; 6 \
    003c64 bus; 7 005064 train; 8 000046 truck; 9 0000c0 boat; 10 faaa1e traffic light; 11 64aa1e \
    fire hydrant; 13 dcdc00 stop sign; 14 af74af parking meter; 15 fa001e bench; 16 a52a2a bird; \
    17 ff4dff cat; 18 00e2fc dog; 19 b6b6ff horse; 20 005200 sheep; 21 78a69d cow; 22 6e4c00 \
    elephant; 23 ae39ff bear; 24 c76400 zebra; 25 480076 giraffe; 27 ffb3f0 backpack; 28 007d5c \
    umbrella; 31 d10097 handbag; 32 bcd0b6 tie; 33 00dcb0 suitcase; 34 ff63a4 frisbee; 35 5c0049 \
    skis; 36 8581ff snowboard; 37 4eb4ff sports ball; 38 00e400 kite; 39 aefff3 baseball bat; 40 \
    2d59ff baseball glove; 41 868667 skateboard; 42 9194ae surfboard; 43 ffd0ba tennis racket; 44 \
    c5e2ff bottle; 46 ab8601 wine glass; 47 6d3f36 cup; 48 cf8aff fork; 49 97005f knife; 50 \
    09503d spoon; 51 546933 bowl; 52 4a4169 banana; 53 a6c466 apple; 54 d0c3d2 sandwich; 55 \
    ff6d41 orange; 56 008f95 broccoli; 57 b300c2 carrot; 58 d1636a hot dog; 59 057900 pizza; 60 \
    e3ffcd donut; 61 93bad0 cake; 62 994501 chair; 63 035fa1 couch; 64 a3ff00 potted plant; 65 \
    7700aa bed; 67 00b6c7 dining table; 70 00a578 toilet; 72 b78258 tv; 73 5f2000 laptop; 74 \
    827287 mouse; 75 6e8185 remote; 76 a64a76 keyboard; 77 db8eb9 cell phone; 78 4fd272 \
    microwave; 79 b25a3e oven; 80 41460f toaster; 81 7fa773 sink; 82 3b696a refrigerator; 84 \
    8e6c2d book; 85 c4ac00 clock; 86 5f3650 vase; 87 804cff scissors; 88 c93901 teddy bear; 89 \
    f6007a hair drier; 90 bfa2d0 toothbrush; 92 ffff80 banner; 93 93d3cb blanket; 95 966464 \
    bridge; 100 a8abac cardboard; 107 9270c6 counter; 109 d2aa64 curtain; 112 5c8859 door; 118 \
    da58b8 floor wood; 119 f18100 flower; 122 d911ff fruit; 125 7c4ab5 gravel; 128 464646 house; \
    130 ffe4ff light, streetlight; 133 9ad000 mirror; 138 c1005c net; 141 4c5b71 pillow; 144 \
    ffb4c3 platform; 145 6a9ab0 playingfield; 147 e6968c railroad; 148 3c8fff river; 149 804080 \
    road, crosswalk; 151 5c5237 roof; 154 fed47c sand, desert; 155 494dae sea; 156 ffa062 shelf; \
    159 ffffff snow; 161 68546d stairs, staircase; 166 a9a483 tent; 168 e1c7ff towel; 171 89364a \
    wall brick; 175 879edf wall stone; 176 07f6e7 wall tile; 177 6bffc8 wall wood; 178 3a2995 \
    water, lake; 180 b7798e window blind; 181 ff4961 window; 169 6b8e23 tree, branch, bush, \
    leaves, plant, palm; 113 be9999 fence, cage, railing; 102 928b8d ceiling, ceiling tile; 157 \
    4682b4 sky, clouds, cloud, fog; 98 86c79c cabinet, cupboard; 165 d1e28c table, desk; 115 \
    60246c floor, floor marble, floor tile; 140 606060 pavement, floor stone, sidewalk; 135 \
    40aa40 mountain, hill; 124 98fb98 grass, moss, straw, field; 111 d0e5e4 dirt, mud, earth; 139 \
    cebaab paper, napkin; 121 98a140 food, salad, vegetable; 96 747000 building, skyscraper, \
    awning, balcony; 150 00728f rock, stone; 173 66669c wall, wall concrete, wall panel; 152 \
    fa8dff rug, mat, carpet",
);

/// ADE20K's 150 classes (Zhou, Zhao, Puig, Fidler, Barriuso and Torralba, 2017), with the colours
/// that ControlNet's annotator gives them.
pub(super) const ADE20K: Palette = Palette(
    "\
    1 787878 wall, wall brick, wall concrete, wall panel, wall stone, wall tile, wall wood; 2 \
    b47878 building, roof, balcony; 3 06e6e6 sky, clouds, cloud, fog; 4 503232 floor, floor \
    marble, floor stone, floor tile, floor wood; 5 04c803 tree, branch, leaves; 6 787850 ceiling, \
    ceiling tile; 7 8c8c8c road, crosswalk; 8 cc05ff bed; 9 e6e6e6 windowpane, window; 10 04fa07 \
    grass, moss, straw; 11 e005ff cabinet, cupboard; 12 ebff07 sidewalk, pavement; 13 96053d \
    person; 14 787846 earth, dirt, mud, gravel, ground; 15 08ff33 door; 16 ff0652 table, dining \
    table; 17 8fff8c mountain; 18 ccff04 plant, bush, potted plant; 19 ff3307 curtain; 20 cc4603 \
    chair; 21 0066c8 car; 22 3de6fa water; 23 ff0633 painting; 24 0b66ff sofa, couch; 25 ff0747 \
    shelf; 26 ff09e0 house; 27 0907e6 sea; 28 dcdcdc mirror; 29 ff095c rug, carpet, mat; 30 \
    7009ff field, playingfield; 31 08ffd6 armchair; 32 07ffe0 seat; 33 ffb806 fence, cage; 34 \
    0aff47 desk; 35 ff290a rock, stone; 36 07ffff wardrobe; 37 e0ff08 lamp; 38 6608ff bathtub; 39 \
    ff3d06 railing; 40 ffc207 cushion; 41 ff7a08 base; 42 00ff14 box, cardboard; 43 ff0829 \
    column; 44 ff0599 signboard, sign, street sign, stop sign; 45 0633ff chest of drawers; 46 \
    eb0cff counter; 47 a09614 sand, desert; 48 00a3ff sink; 49 8c8c8c skyscraper; 50 fa0a0f \
    fireplace; 51 14ff00 refrigerator; 52 1fff00 grandstand; 53 ff1f00 path; 54 ffe000 stairs, \
    staircase; 55 99ff00 runway; 56 0000ff case; 57 ff4700 pool table; 58 00ebff pillow; 59 \
    00adff screen door; 60 1f00ff stairway; 61 0bc8c8 river; 62 ff5200 bridge; 63 00fff5 \
    bookcase; 64 003dff blind, window blind; 65 00ff70 coffee table; 66 00ff85 toilet; 67 ff0000 \
    flower; 68 ffa300 book; 69 ff6600 hill; 70 c2ff00 bench; 71 008fff countertop; 72 33ff00 \
    stove; 73 0052ff palm; 74 00ff29 kitchen island; 75 00ffad computer, laptop; 76 0a00ff swivel \
    chair; 77 adff00 boat; 78 00ff99 bar; 79 ff5c00 arcade machine; 80 ff00ff hovel; 81 ff00f5 \
    bus; 82 ff0066 towel; 83 ffad00 light; 84 ff0014 truck; 85 ffb8b8 tower; 86 001fff \
    chandelier; 87 00ff3d awning; 88 0047ff streetlight; 89 ff00cc booth; 90 00ffc2 television \
    receiver, tv; 91 00ff52 airplane; 92 000aff dirt track; 93 0070ff apparel, clothes, tie; 94 \
    3300ff pole; 95 00c2ff land; 96 007aff bannister; 97 00ffa3 escalator; 98 ff9900 ottoman; 99 \
    00ff0a bottle; 100 ff7000 buffet; 101 8fff00 poster, banner; 102 5200ff stage, platform; 103 \
    a3ff00 van; 104 ffeb00 ship; 105 08b8aa fountain; 106 8500ff conveyer belt; 107 00ff5c \
    canopy; 108 b800ff washer; 109 ff001f plaything, teddy bear; 110 00b8ff swimming pool; 111 \
    00d6ff stool; 112 ff0070 barrel; 113 5cff00 basket; 114 00e0ff waterfall; 115 70e0ff tent; \
    116 46b8a0 bag, backpack, handbag, suitcase; 117 a300ff minibike, motorcycle; 118 9900ff \
    cradle; 119 47ff00 oven; 120 ff00a3 ball, sports ball; 121 ffcc00 food, banana, apple, \
    sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, fruit, salad, vegetable; 122 \
    ff008f step; 123 00ffeb tank; 124 85ff00 trade name; 125 ff00eb microwave; 126 f500ff pot; \
    127 ff007a animal, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe; 128 \
    fff500 bicycle; 129 0abed4 lake; 130 d6ff00 dishwasher; 131 00ccff screen; 132 1400ff \
    blanket; 133 ffff00 sculpture; 134 0099ff hood; 135 0029ff sconce; 136 00ffcc vase; 137 \
    2900ff traffic light; 138 29ff00 tray; 139 ad00ff ashcan; 140 00f5ff fan; 141 4700ff pier; \
    142 7a00ff crt screen; 143 00ffb8 plate; 144 005cff monitor; 145 b8ff00 bulletin board; 146 \
    0085ff shower; 147 ffd600 radiator; 148 19c2c2 glass, wine glass, cup; 149 66ff00 clock; 150 \
    5c00ff flag",
);

#[derive(Clone, Copy)]
pub(super) struct Palette(&'static str);

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub id: u8,
    pub color: [u8; 3],
}

impl Palette {
    /// What stands for the class called `name`.
    pub fn find(self, name: &str) -> Option<Entry> {
        let name = normalized(without_ending(name));
        self.0.split("; ").find_map(|row| {
            let (id, row) = row.split_once(' ')?;
            let (color, names) = row.split_once(' ')?;
            names.split(", ").find(|own| *own == name)?;
            let [_, color @ ..] = u32::from_str_radix(color, 16).ok()?.to_be_bytes();
            Some(Entry { id: id.parse().ok()?, color })
        })
    }
}

/// A name without the endings that only COCO's bookkeeping needs: `sky-other` is `sky`.
pub(super) fn without_ending(name: &str) -> &str {
    ["-merged", "-other", "-stuff"].iter().fold(name, |name, end| name.trim_end_matches(end))
}
