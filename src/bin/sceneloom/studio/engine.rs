//! The thread that draws, paints and exports, so that the window never waits.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::JoinHandle;

use anyhow::Context;
use image::RgbImage;
use sceneloom::gpu::{Gpu, wgpu};
use sceneloom::models::{LayoutModel, Painter, Renderer};
use sceneloom::output::Destination;
use sceneloom::scene::{Export, Region, Steering};
use sceneloom::{Generator, Sample};

use super::document::Revision;
use super::scene::{Drawing, Scene, Source};
use crate::generate::output::{Made, Origin, Output, Request};

/// The side at which a layout is shown, with smooth borders.
const SHOWN_SIZE: usize = 384;

pub enum Task {
    /// Skipped if a later one is waiting.
    Show(Revision, Scene),
    Export(Scene, Destination, Vec<Export>),
}

pub enum Reply {
    Shown(Revision, anyhow::Result<Frame>),
    Exported(anyhow::Result<String>),
    /// No further reply will come.
    Stopped(anyhow::Error),
}

/// A scene, ready to show.
pub struct Frame {
    pub drawing: Arc<Drawing>,
    pub regions: Vec<Option<Region>>,
    pub colors: RgbImage,
    /// The picture never leaves the device. A renderer may lack a class that the layout has.
    pub picture: sceneloom::Result<wgpu::Texture>,
}

pub struct Engine {
    tasks: Option<Sender<Task>>,
    replies: Option<Receiver<Reply>>,
    thread: Option<JoinHandle<()>>,
}

impl Engine {
    /// `wake` is called after each reply.
    pub fn start(
        gpu: Gpu,
        model: LayoutModel,
        renderer: Renderer,
        wake: impl Fn() + Send + 'static,
    ) -> Self {
        let ((tasks, queue), (replier, replies)) = (channel(), channel());
        let thread = std::thread::spawn(move || {
            let reply = |reply| {
                replier.send(reply).ok();
                wake();
            };
            match Worker::new(gpu, model, renderer) {
                Ok(worker) => worker.serve(&queue, reply),
                Err(error) => reply(Reply::Stopped(error.into())),
            }
        });
        Self { tasks: Some(tasks), replies: Some(replies), thread: Some(thread) }
    }

    pub fn send(&self, task: Task) {
        // If the thread is gone, `receive` says so.
        self.tasks.as_ref().and_then(|tasks| tasks.send(task).ok());
    }

    pub fn receive(&mut self) -> Option<Reply> {
        let reply = match self.replies.as_ref()?.try_recv() {
            Ok(reply) => reply,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Reply::Stopped(anyhow::anyhow!("its thread ended")),
        };
        self.replies.take_if(|_| matches!(reply, Reply::Stopped(_)));
        Some(reply)
    }

    pub fn is_running(&self) -> bool {
        self.replies.is_some()
    }
}

impl Drop for Engine {
    /// Lets an export finish, and keeps the driver from being unloaded under the thread.
    fn drop(&mut self) {
        self.tasks = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

struct Worker {
    gpu: Gpu,
    generator: Generator,
    painter: Painter,
}

/// So that a new scene is what `generate --seed` gives.
fn origin(seed: u64) -> Origin {
    Origin { seed, graph: 0, sample: 0 }
}

impl Worker {
    fn new(gpu: Gpu, model: LayoutModel, renderer: Renderer) -> sceneloom::Result<Self> {
        let painter = Painter::new(&gpu, renderer)?;
        Ok(Self { generator: Generator::new(&gpu, model, None)?, painter, gpu })
    }

    fn serve(mut self, queue: &Receiver<Task>, reply: impl Fn(Reply)) {
        while let Ok(first) = queue.recv() {
            let mut latest = None;
            for task in [first].into_iter().chain(queue.try_iter()) {
                match task {
                    Task::Show(revision, scene) => latest = Some((revision, scene)),
                    Task::Export(scene, folder, exports) => {
                        reply(Reply::Exported(self.export(&scene, folder, &exports)));
                    }
                }
            }
            if let Some((revision, scene)) = latest {
                reply(Reply::Shown(revision, self.show(&scene)));
            }
        }
    }

    fn draw(&mut self, scene: &Scene) -> anyhow::Result<Arc<Drawing>> {
        Ok(match scene.source(self.generator.vocabulary())? {
            Source::Drawn(drawing) => drawing,
            Source::Steered(steering) => {
                let layout = self.generator.layout(&steering, origin(scene.seed).key())?;
                Arc::new(Drawing { prompt: scene.prompt.clone(), layout })
            }
        })
    }

    fn show(&mut self, scene: &Scene) -> anyhow::Result<Frame> {
        let drawing = self.draw(scene)?;
        let picture = self.paint(&drawing, scene.style);
        let enlarged = drawing.layout.smoothly_resized(SHOWN_SIZE);
        let colors = enlarged.color_image(self.generator.vocabulary());
        // Or a drag would pile up pictures in the queue that the window draws through.
        self.gpu.wait()?;
        Ok(Frame { regions: drawing.layout.regions(), drawing, colors, picture })
    }

    /// Into a new texture, so that the window changes layout and picture in the same frame.
    fn paint(&mut self, drawing: &Drawing, style: u64) -> sceneloom::Result<wgpu::Texture> {
        let (device, side) = (self.gpu.device(), self.painter.size() as u32);
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::COPY_DST
                | wgpu::TextureUsages::COPY_SRC
                | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let (vocabulary, key) = (self.generator.vocabulary(), origin(style).key());
        self.painter.paint_into(&mut encoder, &drawing.layout, vocabulary, key, &texture)?;
        self.gpu.queue().submit([encoder.finish()]);
        Ok(texture)
    }

    /// Writes what `generate` would, and says so.
    fn export(
        &mut self,
        scene: &Scene,
        folder: Destination,
        exports: &[Export],
    ) -> anyhow::Result<String> {
        let layout = self.draw(scene)?.layout.clone();
        let (vocabulary, style) = (self.generator.vocabulary(), origin(scene.style));
        let picture = match self.painter.paint(&layout, vocabulary, style.key()) {
            Err(sceneloom::Error::Unpaintable(_)) => None,
            picture => Some(picture.context("cannot paint")?),
        };
        let steering = &Steering::from(scene.prompt.clone());
        let request =
            Request { name: "0000-0".into(), steering, origin: origin(scene.seed), style };
        let mut output = Output::claim(Some(&folder), [1, 1], exports, vocabulary)?;
        output.write(&[Made { request, sample: Sample { layout, picture }, gif: None }])?;
        output.finish().map(|_| format!("Exported to {}", folder.path.display()))
    }
}
