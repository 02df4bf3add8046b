//! Scene graphs as indices on the device.

use burn::tensor::activation::relu;
use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor};

use crate::fixture::{Array, indices};
use crate::layers::halves;

/// Says which of some rows owns each of a list of items.
pub struct Owners {
    pub indices: Tensor<1, Int>,
    /// For each row, one over the number of its items.
    shares: Tensor<4>,
}

impl Owners {
    fn new(owners: &[i32], rows: usize, device: &Device) -> Self {
        let mut counts = vec![0.0_f32; rows];
        owners.iter().for_each(|&owner| counts[owner as usize] += 1.0);
        let values = counts.into_iter().map(|count| count.max(1.0).recip()).collect();
        let shares = Array { shape: [rows, 1, 1, 1], values }.upload(device);
        Self { indices: indices(owners, device), shares }
    }

    pub fn mean(&self, items: Tensor<4>) -> Tensor<4> {
        let [_, height, width, channels] = items.dims();
        let sums = Tensor::zeros([self.shares.dims()[0], height, width, channels], &items.device());
        sums.select_assign(0, self.indices.clone(), items, IndexingUpdateOp::Add)
            * self.shares.clone()
    }
}

/// From the arrays of sceneloom's `GraphBatch`, in which all pairs exchange messages.
pub struct Graphs {
    pub node_classes: Tensor<1, Int>,
    pub node_keys: Vec<i32>,
    pub link_kinds: Tensor<1, Int>,
    pub link_ends: Owners,
    pub object_nodes: Tensor<1, Int>,
    /// Each ordered pair's subject, and its object.
    pairs: [Owners; 2],
    /// Every scene has as many slots as the largest has objects.
    slot_objects: Tensor<1, Int>,
    slot_taken: Tensor<4>,
    object_slots: Tensor<1, Int>,
}

impl Graphs {
    pub fn upload(arrays: &[Vec<i32>], device: &Device) -> Self {
        let [node_classes, node_keys, link_kinds, link_ends, object_nodes, spans, _] = arrays
        else {
            panic!("the fixture's graphs have sampled pairs");
        };
        let mut scenes: Vec<_> = spans.chunks(2).map(|span| span[0]..span[0] + span[1]).collect();
        scenes.dedup();
        let slots = scenes.iter().map(ExactSizeIterator::len).max().unwrap_or(0);

        let (mut subjects, mut objects) = (Vec::new(), Vec::new());
        let (mut slot_objects, mut taken, mut object_slots) = (Vec::new(), Vec::new(), Vec::new());
        for scene in &scenes {
            for (slot, member) in (scene.start..).take(slots).enumerate() {
                if slot < scene.len() {
                    object_slots.push(slot_objects.len() as i32);
                    objects.extend(scene.clone().filter(|&other| other != member));
                    subjects.resize(objects.len(), member);
                }
                slot_objects.push(member.min(scene.end - 1));
                taken.push(f32::from(slot < scene.len()));
            }
        }
        Self {
            node_classes: indices(node_classes, device),
            node_keys: node_keys.clone(),
            link_kinds: indices(link_kinds, device),
            link_ends: Owners::new(link_ends, node_classes.len(), device),
            object_nodes: indices(object_nodes, device),
            pairs: [subjects, objects].map(|role| Owners::new(&role, object_nodes.len(), device)),
            slot_objects: indices(&slot_objects, device),
            slot_taken: Array { shape: [scenes.len(), slots, 1, 1], values: taken }.upload(device),
            object_slots: indices(&object_slots, device),
        }
    }

    /// For each object and role, the mean of relu(a_subject + b_object) over its pairs.
    pub fn pair_mean(&self, x: Tensor<4>) -> Tensor<4> {
        let ([a, b], [subjects, objects]) = (halves(x), &self.pairs);
        let hidden =
            relu(a.select(0, subjects.indices.clone()) + b.select(0, objects.indices.clone()));
        Tensor::cat(vec![subjects.mean(hidden.clone()), objects.mean(hidden)], 3)
    }

    /// One-channel images by scene and slot, and which slots are taken.
    pub fn by_scene(&self, planes: Tensor<4>) -> (Tensor<4>, Tensor<4>) {
        let ([scenes, slots, ..], side) = (self.slot_taken.dims(), planes.dims()[1]);
        let slotted = planes.select(0, self.slot_objects.clone());
        (slotted.reshape([scenes, slots, side, side]), self.slot_taken.clone())
    }

    /// The reverse of [`by_scene`](Self::by_scene).
    pub fn by_object(&self, slotted: Tensor<4>) -> Tensor<4> {
        let [scenes, slots, side, _] = slotted.dims();
        slotted.reshape([scenes * slots, side, side, 1]).select(0, self.object_slots.clone())
    }
}
