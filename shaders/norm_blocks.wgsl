// SPADE whose modulation is a list of square blocks. Each place in an image's grid of blocks names
// one, so a block that occurs many times is computed once.

#include epilogue
#include modulation

struct Blocks {
    side: u32,
    across: u32,
    count: u32,
}

@group(0) @binding(5) var<uniform> blocks: Blocks;
@group(0) @binding(6) var<storage> places: array<u32>;

// The pixel of `modulation` that belongs to a pixel of x.
fn modulating(pixel: u32) -> u32 {
    let column = divide(pixel, blocks.side);
    let place = divide(column.quotient, blocks.across);
    let row = divide(place.quotient, blocks.side);
    let block = min(places[row.quotient * blocks.across + place.remainder], max(blocks.count, 1u) - 1u);
    return (block * blocks.side + row.remainder) * blocks.side + column.remainder;
}

@compute @workgroup_size(GROUP)
fn main(at: Invocation) {
    let index = item_index(at);
    if index < params.items {
        let place = divide(index, params.quads);
        let source = modulating(place.quotient);
        let quad = place.remainder;
        emit(index, fma(standardised(0u, place.quotient, quad), gain(source, quad), shift(source, quad)));
    }
}
