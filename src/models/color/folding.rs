//! A layout network's batch norms, folded into the layers before them.
//!
//! The scale joins the filters and the shift their epilogue,
//! which saves a pass over every block's features.

use std::collections::BTreeMap;

use crate::nn::Array;
use crate::weights::fold_norm;

/// As in `shaders/include/modulation.wgsl`.
const EPSILON: f32 = 1e-5;

/// Whether a network's weights are as trained, or have been through [`fold_norms`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Norms {
    Layers,
    Folded,
}

/// Replaces each block's `norm.moments` and `norm.modulation` by a `norm.bias`.
pub(super) fn fold_norms(mut arrays: BTreeMap<String, Array>) -> BTreeMap<String, Array> {
    for block in 0.. {
        let name = |part| format!("block{block}.{part}");
        let [Some(moments), Some(modulation)] =
            ["norm.moments", "norm.modulation"].map(|part| arrays.remove(&name(part)))
        else {
            break;
        };
        let (means, variances) = moments.values.split_at(moments.values.len() / 2);
        let (gammas, betas) = modulation.values.split_at(modulation.values.len() / 2);
        let gains: Vec<f32> = gammas.iter().map(|gamma| 1.0 + gamma).collect();
        let [scales, shifts] = fold_norm([&gains, betas, means, variances], EPSILON);
        arrays.insert(name("norm.bias"), Array::vector(shifts));

        for part in ["enlarge.weight", "place.weight", "noise.weight"] {
            let Some(Array { dimensions, values }) = arrays.get_mut(&name(part)) else { continue };
            // The stem is dense, with its outputs innermost. Transposed filters have inputs there.
            let run = if block == 0 { 1 } else { dimensions.last().map_or(1, |&n| n.max(1)) };
            for (run, scale) in values.chunks_mut(run).zip(scales.iter().cycle()) {
                run.iter_mut().for_each(|value| *value *= scale);
            }
        }
    }
    arrays
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::autograd::{Precision, Tape};
    use crate::family::{Model, NoiseKey};
    use crate::gpu::Gpu;
    use crate::models::color::LayoutArchitecture;
    use crate::models::shared::graph_batch::{Capacity, GraphBatch, GraphInputs};
    use crate::nn::{Mode, Weights};
    use crate::scene::Graph;

    #[test]
    fn folded_weights_give_the_same_layouts_in_fewer_dispatches() {
        let bytes = include_bytes!("../../../tests/fixtures/layout.safetensors");
        let Model::<LayoutArchitecture> { architecture, vocabulary, arrays, .. } =
            Model::from_bytes(bytes, "the fixture").unwrap();
        let graph = Graph::parse("sky above sea, tree left of sea", &vocabulary).unwrap();
        let gpu = Gpu::new().unwrap();
        let draw = |arrays, norms| {
            let (tape, weights) = (Tape::new(), Weights::loaded(arrays));
            let capacity = Capacity { graphs: 16, objects: 16, edges: 64 };
            let inputs = GraphInputs::new(&tape, capacity, &architecture);
            let net = weights.scope(&tape, Mode::Inference);
            let layouts = architecture.layouts(&net, &inputs, vocabulary.len(), norms).port();
            let mut program = tape.compile(&gpu, Precision::Full).unwrap();
            let batch =
                GraphBatch::new(&[(&graph, NoiseKey::new(0))], vocabulary.len(), &architecture);
            inputs.ports().feed(&mut program, &batch.into_arrays()).unwrap();
            program.run().unwrap();
            (program.read(layouts).unwrap(), program.dispatches())
        };
        let (plain, folded) =
            (draw(arrays.clone(), Norms::Layers), draw(fold_norms(arrays), Norms::Folded));
        assert!(folded.1 < plain.1 && plain.0.len() == 3 * 32 * 32);
        assert!(plain.0.iter().zip(&folded.0).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}
