//! The backward pass: each operation's gradient, as more operations on the same tape.

use super::tape::Op;
use super::{Shape, Tape, Tensor};
use crate::gpu::Home;
use crate::kernels::conv::{Pass, Window};
use crate::kernels::custom::Call;
use crate::kernels::loss::Loss;
use crate::kernels::{
    Broadcast, Kernel, channels, compose, elementwise, gather, norm, pair_mean, planes, resample,
    spectral,
};

impl Tape {
    /// The gradient of `output` by each of `targets`, given the gradient `seed` of `output` itself.
    /// A target that `output` does not depend on has none.
    ///
    /// Only paths from the targets are followed, so nothing needs detaching, and one forward pass
    /// can serve several losses.
    pub fn gradients<'t>(
        &'t self,
        output: Tensor<'t>,
        seed: Tensor<'t>,
        targets: &[Tensor<'t>],
    ) -> Vec<Option<Tensor<'t>>> {
        output
            .require(seed.shape() == output.shape(), "gradients", || "a seed of that shape".into());
        if !targets.iter().chain([&output, &seed]).all(|tensor| std::ptr::eq(tensor.tape, self)) {
            self.refuse("gradients", "a tensor comes from another tape".into());
        }
        if self.mistake.borrow().is_some() {
            return vec![None; targets.len()];
        }

        let nodes = self.nodes.borrow().clone();
        let mut follows_target = vec![false; nodes.len()];
        targets.iter().for_each(|target| follows_target[target.id()] = true);
        for (id, node) in nodes.iter().enumerate() {
            follows_target[id] |= node.inputs.iter().any(|input| follows_target[input.slot.0]);
        }

        let mut gradients: Vec<Option<Tensor>> = vec![None; nodes.len()];
        gradients[output.id()] = Some(seed);
        for (id, node) in nodes.iter().enumerate().rev() {
            let leads_on = node.inputs.iter().any(|input| follows_target[input.slot.0]);
            let Some(upstream) = gradients[id].filter(|_| leads_on) else { continue };
            let inputs: Vec<Tensor> =
                node.inputs.iter().map(|&operand| Tensor { tape: self, operand }).collect();
            let rule = Rule {
                inputs: &inputs,
                output: self.tensor(id, node.shape),
                upstream: upstream.viewed_as(node.shape),
            };
            // Gradients that nothing comes to need are dropped when the tape is compiled.
            for (input, gradient) in inputs.iter().zip(rule.apply(node.op)) {
                if let Some(gradient) = gradient.filter(|_| follows_target[input.id()]) {
                    let total = &mut gradients[input.id()];
                    *total =
                        Some(total.map_or(gradient, |t| gradient + t.viewed_as(gradient.shape())));
                }
            }
        }
        targets.iter().map(|t| gradients[t.id()].map(|g| g.viewed_as(t.shape()))).collect()
    }
}

/// The gradients of an operation's first inputs. Those left out are constants to it.
type Gradients<'t> = Vec<Option<Tensor<'t>>>;

struct Rule<'a, 't> {
    inputs: &'a [Tensor<'t>],
    output: Tensor<'t>,
    upstream: Tensor<'t>,
}

impl<'t> Rule<'_, 't> {
    fn apply(&self, op: Op) -> Gradients<'t> {
        let Self { inputs, output, upstream } = *self;
        match op {
            Op::Leaf | Op::Indices | Op::Assign => vec![],
            Op::Add => vec![Some(upstream), Some(upstream.summed_to(inputs[1].shape()))],
            Op::Activate(kind) => {
                let gate = Op::Gate(kind);
                vec![Some(output.tape.push(
                    gate,
                    &[upstream, output],
                    output.shape(),
                    Home::Shared,
                ))]
            }
            Op::Gate(_) => self.none_exists(),
            Op::Kernel(kernel) => match kernel {
                Kernel::Adam(_) | Kernel::Source(_) | Kernel::Stencil(_) | Kernel::Texels(_) => {
                    vec![]
                }
                Kernel::Conv(window, pass) => self.conv(window, pass),
                Kernel::Channels(channels::Kernel::UnitLength)
                | Kernel::LookUp
                | Kernel::Norm(norm::Kernel::NormalizeInBlocks)
                | Kernel::Resample(resample::Kernel::Resize) => self.inference_only(kernel),
                Kernel::Channels(channels::Kernel::Join) => {
                    let slice = |first| Kernel::Channels(channels::Kernel::Slice { first });
                    let split = inputs[0].shape().channels;
                    vec![self.by(0, slice(0), &[upstream]), self.by(1, slice(split), &[upstream])]
                }
                Kernel::Compose(compose::Kernel::Forward) => vec![
                    self.with_inputs(0, Kernel::Compose(compose::Kernel::PlanesGradient)),
                    self.with_inputs(1, Kernel::Compose(compose::Kernel::VectorsGradient)),
                ],
                Kernel::Elementwise(kernel) => self.elementwise(kernel),
                Kernel::Custom(call) => self.custom(call),
                Kernel::Gather(kernel) => self.gather(kernel),
                Kernel::Loss(loss) => self.loss(loss),
                Kernel::Norm(kernel) => self.norm(kernel),
                Kernel::PairMean(pair_mean::Kernel::Forward) => {
                    vec![self.with_inputs(0, Kernel::PairMean(pair_mean::Kernel::Gradient))]
                }
                Kernel::Planes(kernel) => self.planes(kernel),
                Kernel::Resample(kernel) => self.resample(kernel),
                Kernel::Spectral(kernel) => self.spectral(kernel),
                Kernel::Channels(_)
                | Kernel::Compose(_)
                | Kernel::LossGradient(_)
                | Kernel::PairMean(_) => self.none_exists(),
            },
        }
    }

    /// The gradient of input `index`, made by `kernel` from `operands`.
    fn by(&self, index: usize, kernel: Kernel, operands: &[Tensor<'t>]) -> Option<Tensor<'t>> {
        Some(self.output.tape.kernel(kernel, operands, self.inputs[index].shape()))
    }

    /// The same, by a kernel that takes all the inputs and then the upstream gradient.
    fn with_inputs(&self, index: usize, kernel: Kernel) -> Option<Tensor<'t>> {
        self.by(index, kernel, &[self.inputs, &[self.upstream]].concat())
    }

    fn none_exists(&self) -> Gradients<'t> {
        self.output.tape.refuse("gradients", "a gradient has no gradient of its own".into());
        vec![]
    }

    fn inference_only(&self, kernel: Kernel) -> Gradients<'t> {
        self.output.tape.refuse("gradients", format!("{kernel:?} is for inference only"));
        vec![]
    }

    fn conv(&self, window: Window, pass: Pass) -> Gradients<'t> {
        let (x, filter) = (self.inputs[0], self.inputs[1]);
        let (reverse, large_and_small) = match pass {
            Pass::Forward => (Pass::Transposed, [x, self.upstream]),
            Pass::Transposed => (Pass::Forward, [self.upstream, x]),
            Pass::WeightGradient => return self.none_exists(),
        };
        vec![
            self.by(0, Kernel::Conv(window, reverse), &[self.upstream, filter]),
            self.by(1, Kernel::Conv(window, Pass::WeightGradient), &large_and_small),
        ]
    }

    fn elementwise(&self, kernel: elementwise::Kernel) -> Gradients<'t> {
        use elementwise::Kernel::{Copy, Exp, Product, Scale, Sum};
        let Self { inputs, output, upstream } = *self;
        match kernel {
            Copy => vec![],
            Scale(scale) => vec![Some(upstream * scale)],
            Product => vec![Some(upstream * inputs[1]), Some(upstream * inputs[0])],
            Exp => vec![Some(upstream * output)],
            // Enlarging one pixel repeats it.
            Sum(Broadcast::PerImage) => {
                vec![Some(upstream.resize(inputs[0].shape().height, inputs[0].shape().width))]
            }
            _ => self.none_exists(),
        }
    }

    fn custom(&self, call: Call) -> Gradients<'t> {
        if call.gradient.is_some() {
            return self.none_exists();
        }
        let operation = self.output.tape.operations.borrow()[call.operation].clone();
        if operation.gradients.iter().all(Option::is_none) {
            self.output
                .tape
                .refuse(operation.name, "it defines no `NAME_gradient` function".into());
        }
        let operands = [self.inputs, &[self.output, self.upstream]].concat();
        let by = |input| {
            self.by(input, Kernel::Custom(Call { gradient: Some(input), ..call }), &operands)
        };
        let defined = operation.gradients.iter().enumerate();
        defined.map(|(input, launch)| launch.as_ref().and_then(|_| by(input))).collect()
    }

    fn gather(&self, kernel: gather::Kernel) -> Gradients<'t> {
        use gather::Kernel::{Gather, Pick, PickGradient, Scatter};
        let adjoint = match kernel {
            Gather { mean } => Scatter { mean },
            Scatter { mean } => Gather { mean },
            Pick => PickGradient,
            PickGradient => Pick,
        };
        vec![self.by(0, Kernel::Gather(adjoint), &[self.upstream, self.inputs[1]])]
    }

    fn loss(&self, loss: Loss) -> Gradients<'t> {
        let kernel = Kernel::LossGradient(loss);
        let by_second = || self.by(1, kernel, &[self.inputs[1], self.inputs[0], self.upstream]);
        vec![self.with_inputs(0, kernel), loss.cost.compares().then(by_second).flatten()]
    }

    fn norm(&self, kernel: norm::Kernel) -> Gradients<'t> {
        use norm::Kernel::{
            InputGradient, Layer, LayerGradient, ModulationGradient, Normalize, Sums,
        };
        let measured = match kernel {
            Normalize { measured } => measured,
            Layer => return vec![self.with_inputs(0, Kernel::Norm(LayerGradient))],
            _ => return self.none_exists(),
        };
        let (moments, modulation) = (self.inputs[1].shape(), self.inputs[2].shape());
        let mut operands = [self.inputs, &[self.upstream]].concat();
        let sums = self.output.tape.kernel(Kernel::Norm(Sums), &operands, moments);
        let by_modulation = match modulation.pixels() == 1.into() {
            true => Some(sums.summed_to(modulation)),
            false => self.with_inputs(2, Kernel::Norm(ModulationGradient)),
        };
        operands.extend(measured.then_some(sums));
        // The input's gradient already includes the way through measured moments.
        vec![self.by(0, Kernel::Norm(InputGradient { measured }), &operands), None, by_modulation]
    }

    fn planes(&self, kernel: planes::Kernel) -> Gradients<'t> {
        use planes::Kernel as Planes;
        let Self { inputs, output, upstream } = *self;
        let with_inputs = |kernel| self.with_inputs(0, Kernel::Planes(kernel));
        match kernel {
            Planes::Pack => vec![self.by(0, Kernel::Planes(Planes::Unpack), &[upstream])],
            Planes::Unpack => vec![self.by(0, Kernel::Planes(Planes::Pack), &[upstream])],
            Planes::Softmax => {
                let kernel = Kernel::Planes(Planes::SoftmaxGradient);
                vec![self.by(0, kernel, &[output, inputs[1], upstream])]
            }
            Planes::Paint => {
                let kernel = Kernel::Planes(Planes::PaintCodesGradient);
                let shape = inputs[2].shape().with_channels(inputs[1].shape().channels);
                let by_layer = output.tape.kernel(kernel, &[inputs, &[upstream]].concat(), shape);
                let scatter = Kernel::Gather(gather::Kernel::Scatter { mean: false });
                vec![
                    with_inputs(Planes::PaintPlanesGradient),
                    self.by(1, scatter, &[by_layer, inputs[2]]),
                ]
            }
            Planes::SoftBox => vec![with_inputs(Planes::SoftBoxGradient)],
            Planes::TopMean { count } => vec![with_inputs(Planes::TopMeanGradient { count })],
            _ => self.none_exists(),
        }
    }

    fn resample(&self, kernel: resample::Kernel) -> Gradients<'t> {
        use resample::Kernel as Resample;
        let transpose = match kernel {
            Resample::Spread { window, scale } => Resample::Pool { window, scale },
            Resample::Pool { window, scale } => Resample::Spread { window, scale },
            Resample::Bilinear => Resample::BilinearGradient,
            Resample::BilinearGradient => Resample::Bilinear,
            Resample::Reflect => Resample::ReflectGradient,
            Resample::Sample => Resample::SampleGradient,
            Resample::Maximum(window) if self.inputs[0].is_tiled_by(window) => {
                let gradient = Kernel::Resample(Resample::MaximumGradient(window));
                return vec![self.with_inputs(0, gradient)];
            }
            Resample::Maximum(_) => return self.inference_only(Kernel::Resample(kernel)),
            _ => return self.none_exists(),
        };
        let operands = [&[self.upstream], &self.inputs[1..]].concat();
        vec![self.by(0, Kernel::Resample(transpose), &operands)]
    }

    fn spectral(&self, kernel: spectral::Kernel) -> Gradients<'t> {
        use spectral::Kernel::{Alignment, Gradient, Shrink};
        let (Shrink, &[_, factors, t, s]) = (kernel, self.inputs) else {
            return self.none_exists();
        };
        let Self { output, upstream, .. } = *self;
        let alignment =
            output.tape.kernel(Kernel::Spectral(Alignment), &[output, upstream], Shape::scalar());
        vec![self.by(0, Kernel::Spectral(Gradient), &[upstream, factors, t, s, alignment])]
    }
}

impl Tensor<'_> {
    /// The reverse of broadcasting `shape` to this tensor's.
    fn summed_to(self, shape: Shape) -> Self {
        match Broadcast::between(shape, self.shape()) {
            Some(Broadcast::None) | None => self,
            Some(broadcast) => self.tape.kernel(
                Kernel::Elementwise(elementwise::Kernel::Sum(broadcast)),
                &[self],
                shape,
            ),
        }
    }
}
