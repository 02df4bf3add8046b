//! From scene graphs to layouts and pictures.

use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::error::{Result, ensure};
use crate::family::{LayoutModel, LayoutSampler, NoiseKey, Painter, Renderer, Sample};
use crate::gpu::Gpu;
use crate::scene::{Graph, Layout, SoftLayout, Steering, Vocabulary};

/// Bounds the soft layouts in memory at once. One can take 16 MiB.
const CHUNK: usize = 16;
/// A draw is good enough if steering changed no more than this share of it.
const SLIGHT_CHANGE: f64 = 0.15;
/// Larger layouts are steered at this side, and then enlarged.
const MAX_STEERED_SIZE: usize = 512;

/// A layout model, and the renderer that paints its layouts.
///
/// ```
/// # #[cfg(feature = "bundled")] {
/// use sceneloom::Generator;
/// use sceneloom::gpu::Gpu;
/// use sceneloom::models::{Model, NoiseKey, Renderer};
/// use sceneloom::scene::Graph;
///
/// let (layouts, renderer) = (Model::open("outdoor")?, Renderer::open("outdoor")?);
/// let mut generator = Generator::new(&Gpu::new()?, layouts, Some(renderer))?;
/// let graph = Graph::parse("sky above sea", generator.vocabulary())?;
/// let samples = generator.generate(&[(&graph, NoiseKey::new(0))])?;
/// assert_eq!(samples[0].layout.holds(&graph), [true]);
/// assert!(samples[0].picture.is_some());
/// # }
/// # Ok::<(), sceneloom::Error>(())
/// ```
pub struct Generator {
    /// How many layouts to draw, at most, in search of one that shows every object and keeps every
    /// relation and pin. The best is kept, without its specks. With 1, a result that is not steered
    /// is the raw model's.
    pub tries: usize,
    /// The side of layouts and pictures, up to [`MAX_SIZE`](Self::MAX_SIZE). Layouts get smooth
    /// borders, and pictures are resampled. Without it, both have the models' own.
    pub size: Option<usize>,
    sampler: LayoutSampler,
    painter: Option<Painter>,
    /// The larger of the models' sides, at which draws are compared.
    own_size: usize,
    paints_itself: bool,
}

/// One try at a layout.
struct Candidate {
    /// What the model drew, if it had to.
    soft: Option<SoftLayout>,
    layout: Layout,
    /// The faults, and then the share that steering changed. Less is better.
    cost: (usize, f64),
}

impl Generator {
    /// What [`tries`](Self::tries) starts as.
    pub const DEFAULT_TRIES: usize = 8;
    /// The largest [`size`](Self::size).
    pub const MAX_SIZE: usize = 4096;

    /// Prepares the models to run on `gpu`.
    pub fn new(gpu: &Gpu, layouts: LayoutModel, renderer: Option<Renderer>) -> Result<Self> {
        let painter = renderer.map(|renderer| Painter::new(gpu, renderer)).transpose()?;
        Ok(Self {
            tries: Self::DEFAULT_TRIES,
            size: None,
            paints_itself: layouts.architecture.paints_itself(),
            own_size: layouts.architecture.size().max(painter.as_ref().map_or(0, Painter::size)),
            sampler: LayoutSampler::new(gpu, layouts)?,
            painter,
        })
    }

    /// The classes that graphs can use.
    pub fn vocabulary(&self) -> &Vocabulary {
        self.sampler.vocabulary()
    }

    /// A sample for each graph. It depends on its graph and key alone, not on the others.
    pub fn generate(&mut self, graphs: &[(&Graph, NoiseKey)]) -> Result<Vec<Sample>> {
        let plain: Vec<Steering> = graphs.iter().map(|&(graph, _)| graph.clone().into()).collect();
        let requests = plain.iter().zip(graphs).map(|(steering, &(_, key))| (steering, key, key));
        self.samples(&requests.collect::<Vec<_>>())
    }

    /// A sample for each steering, with the key of its layout and that of its style.
    ///
    /// A model that [paints itself](crate::models::Family::PAINTS_ITSELF) takes no steering or size,
    /// and gives its own picture unless there is a renderer.
    pub fn samples(&mut self, requests: &[(&Steering, NoiseKey, NoiseKey)]) -> Result<Vec<Sample>> {
        let draws: Vec<_> = requests.iter().map(|&(steering, key, _)| (steering, key)).collect();
        let mut samples = self.unpainted(&draws)?;
        for (sample, &(.., style)) in samples.iter_mut().zip(requests) {
            sample.picture = self.paint(&sample.layout, style)?.or(sample.picture.take());
        }
        Ok(samples)
    }

    /// A layout for each request, without a picture. It depends on its steering and key alone.
    /// Where every object is kept, the model does not run, so this can follow a drag.
    ///
    /// ```
    /// # #[cfg(feature = "bundled")] {
    /// use sceneloom::Generator;
    /// use sceneloom::gpu::Gpu;
    /// use sceneloom::models::{Model, NoiseKey};
    /// use sceneloom::scene::{Pin, Prompt, Steering};
    ///
    /// let mut generator = Generator::new(&Gpu::new()?, Model::open("outdoor")?, None)?;
    /// let prompt = Prompt::parse("sky above sea, boat inside sea", generator.vocabulary())?;
    /// let first = generator.layout(&prompt.clone().into(), NoiseKey::new(0))?;
    ///
    /// let boat = prompt.find("boat", generator.vocabulary())?;
    /// let mut drag = Steering::editing(prompt.clone(), &prompt, &first)?;
    /// drag.pin(boat, Pin::at(0.25, 0.8))?;
    /// let moved = generator.layout(&drag, NoiseKey::new(0))?;
    /// assert!(Pin::at(0.25, 0.8).holds(moved.regions()[boat], moved.size));
    /// # }
    /// # Ok::<(), sceneloom::Error>(())
    /// ```
    pub fn layouts(&mut self, requests: &[(&Steering, NoiseKey)]) -> Result<Vec<Layout>> {
        Ok(self.unpainted(requests)?.into_iter().map(|sample| sample.layout).collect())
    }

    /// One of [`layouts`](Self::layouts).
    pub fn layout(&mut self, steering: &Steering, key: NoiseKey) -> Result<Layout> {
        Ok(self.layouts(&[(steering, key)])?.swap_remove(0))
    }

    /// The picture of a layout, if there is a renderer. `style` chooses light, colour and texture.
    pub fn paint(&mut self, layout: &Layout, style: NoiseKey) -> Result<Option<RgbImage>> {
        let size = self.checked_size()?;
        let Some(painter) = &mut self.painter else { return Ok(None) };
        let picture = painter.paint(layout, self.sampler.vocabulary(), style)?;
        Ok(Some(match size.map(|size| size as u32) {
            Some(side) => resize(&picture, side, side, FilterType::CatmullRom),
            None => picture,
        }))
    }

    /// The samples as the layout model leaves them.
    fn unpainted(&mut self, requests: &[(&Steering, NoiseKey)]) -> Result<Vec<Sample>> {
        let size = self.checked_size()?.unwrap_or(self.own_size);
        let mut samples = Vec::with_capacity(requests.len());
        if self.paints_itself {
            let is_plain = self.size.is_none() && requests.iter().all(|draw| draw.0.is_plain());
            ensure(is_plain, "a baseline", "run without pins, edits or a size")?;
            for &(steering, key) in requests {
                samples
                    .extend(self.sampler.model.finish(steering.prompt().graph(), key).transpose()?);
            }
            if self.painter.is_some() {
                samples.iter_mut().for_each(|own| own.layout = own.layout.smoothly_resized(size));
            }
            return Ok(samples);
        }
        for chunk in requests.chunks(CHUNK) {
            for (best, (steering, _)) in self.best_candidates(chunk)?.into_iter().zip(chunk) {
                let resized = || self.candidate(steering, best.soft, size).layout;
                let layout = if size == self.own_size { best.layout } else { resized() };
                samples.push(Sample { layout, picture: None });
            }
        }
        Ok(samples)
    }

    fn checked_size(&self) -> Result<Option<usize>> {
        let fits = self.size.is_none_or(|size| (1..=Self::MAX_SIZE).contains(&size));
        ensure(fits, "size", &format!("from 1 to {}", Self::MAX_SIZE)).map(|()| self.size)
    }

    fn best_candidates(&mut self, requests: &[(&Steering, NoiseKey)]) -> Result<Vec<Candidate>> {
        let mut best = Vec::with_capacity(requests.len());
        let mut open = Vec::new();
        for (index, &(steering, key)) in requests.iter().enumerate() {
            let graph = steering.prompt().graph();
            graph.validate(self.vocabulary())?;
            best.push(
                (!steering.needs_draw()).then(|| self.candidate(steering, None, self.own_size)),
            );
            if steering.needs_draw() {
                // With the key that drew the earlier layout, a redrawn object would come back.
                let earlier = steering.earlier().into_iter().flat_map(|layout| &layout.owners);
                open.push((index, graph, earlier.fold(key, |key, &owner| key.child(owner.into()))));
            }
        }
        for attempt in 0..self.tries.max(1) as u64 {
            let draws: Vec<_> =
                open.iter().map(|&(_, graph, key)| (graph, key.child(attempt))).collect();
            for (&(index, ..), soft) in open.iter().zip(self.sampler.sample(&draws)?) {
                let candidate = self.candidate(requests[index].0, Some(soft), self.own_size);
                if best[index].as_ref().is_none_or(|best| candidate.cost < best.cost) {
                    best[index] = Some(candidate);
                }
            }
            open.retain(|&(index, ..)| {
                best[index].as_ref().is_none_or(|best| best.cost > (0, SLIGHT_CHANGE))
            });
            if open.is_empty() {
                break;
            }
        }
        Ok(best.into_iter().flatten().collect())
    }

    fn candidate(&self, steering: &Steering, soft: Option<SoftLayout>, size: usize) -> Candidate {
        let prompt = steering.prompt();
        let harden = |soft: &SoftLayout, size| soft.harden_at(&prompt.graph().objects, size);
        let (layout, change) = match soft.as_ref().filter(|_| steering.is_plain()) {
            Some(soft) if self.tries <= 1 => (harden(soft, size), 0.0),
            Some(soft) => (harden(soft, size).without_specks(), 0.0),
            None => {
                let side = size.min(MAX_STEERED_SIZE).max(self.own_size);
                let drawn = soft.as_ref().map(|soft| harden(soft, side).without_specks());
                let (layout, change) = steering.apply(drawn, side, self.vocabulary());
                (layout.smoothly_resized(size), change)
            }
        };
        Candidate { cost: (prompt.faults(&layout).len(), change), soft, layout }
    }
}
