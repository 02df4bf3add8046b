//! The native window, and the device that it shares with the engine.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use eframe::egui::{self, TextureOptions, ViewportCommand};
use eframe::egui_wgpu::{RenderState, WgpuSetup, WgpuSetupCreateNew};
use sceneloom::gpu::{AdapterSummary, Gpu, wgpu};
use sceneloom::models::{LayoutModel, Renderer};
use sceneloom::scene::Graph;

use super::Arguments;
use super::engine::Engine;
use super::file::{self, Opened};
use super::scene::Scene;
use super::session::{Command, Departure, Session};
use super::widgets::{self, View};
use crate::Device;

pub const SIZE: [f32; 2] = [1280.0, 800.0];
const LEAST_SIZE: [f32; 2] = [860.0, 560.0];
const EXAMPLE: &str = "sky above mountain, mountain above sea";

pub fn run(arguments: Arguments, device: &Device) -> anyhow::Result<()> {
    let start = Start::read(&arguments)?;
    let mut options = eframe::NativeOptions::default();
    options.viewport = options.viewport.with_inner_size(SIZE).with_min_inner_size(LEAST_SIZE);
    options.wgpu_options.wgpu_setup = setup(device)?;
    let create = |context: &eframe::CreationContext| {
        let graphics = context.wgpu_render_state.clone().ok_or("the window has no device")?;
        Ok(Box::new(Studio::new(start, graphics, &context.egui_ctx)) as Box<dyn eframe::App>)
    };
    eframe::run_native("sceneloom", options, Box::new(create)).map_err(|error| {
        anyhow::anyhow!("cannot open a window ({error}); `sceneloom generate` needs none")
    })
}

/// The adapter that the other commands would use. Unless the user named it, another will do if
/// that one cannot reach the screen.
pub fn setup(device: &Device) -> anyhow::Result<WgpuSetup> {
    let (best, is_named) = (device.open()?.adapter().to_string(), device.device.is_some());
    let select = move |adapters: &[wgpu::Adapter], surface: Option<&wgpu::Surface>| {
        let mut usable =
            adapters.iter().filter(|a| surface.is_none_or(|s| a.is_surface_supported(s)));
        let is_best = |a: &&wgpu::Adapter| AdapterSummary::from(a.get_info()).to_string() == best;
        let chosen = usable.clone().find(is_best).or_else(|| usable.find(|_| !is_named));
        chosen.cloned().ok_or_else(|| format!("{best} cannot draw on this screen"))
    };
    Ok(WgpuSetup::CreateNew(WgpuSetupCreateNew {
        native_adapter_selector: Some(Arc::new(select)),
        device_descriptor: Arc::new(Gpu::preferred),
        ..WgpuSetupCreateNew::without_display_handle()
    }))
}

/// All that can be refused before a window opens.
pub struct Start {
    model: LayoutModel,
    renderer: Renderer,
    opened: Opened,
}

impl Start {
    pub fn read(arguments: &Arguments) -> anyhow::Result<Self> {
        let model = LayoutModel::open(&arguments.model)?;
        anyhow::ensure!(!model.architecture.paints_itself(), "a baseline cannot be steered");
        let opened = match &arguments.graph {
            Some(graph) => file::open(graph, &model.vocabulary)?,
            None => {
                let graph = Graph::parse(EXAMPLE, &model.vocabulary).unwrap_or_default();
                Opened { scene: Scene::new(graph.into()), home: None, remark: None }
            }
        };
        Ok(Self { renderer: Renderer::open(&arguments.renderer)?, model, opened })
    }
}

pub struct Studio {
    pub session: Session,
    pub view: View,
    graphics: RenderState,
    title: String,
    resize_failed: Arc<AtomicBool>,
}

impl Studio {
    pub fn new(start: Start, graphics: RenderState, context: &egui::Context) -> Self {
        widgets::apply_theme(context);
        let gpu = Gpu::borrowed_with_adapter(&graphics.adapter, &graphics.device, &graphics.queue);
        let view = View::new(gpu.adapter());
        let (vocabulary, waker) = (start.model.vocabulary.clone(), context.clone());
        let engine =
            Engine::start(gpu, start.model, start.renderer, move || waker.request_repaint());
        Self {
            session: Session::new(engine, vocabulary, start.opened),
            resize_failed: watch_for_errors(&graphics.device, context.clone()),
            title: String::new(),
            view,
            graphics,
        }
    }

    pub fn show(&mut self, ui: &mut egui::Ui) {
        let seen = self.session.document.revision();
        for command in widgets::show(ui, &self.session, &mut self.view) {
            // An edit's indices are those of the scene that the widgets saw.
            let is_edit = matches!(command, Command::Edit(_) | Command::Drag(_));
            if !is_edit || self.session.document.revision() == seen {
                self.session.run(command);
            }
            ui.ctx().request_repaint();
        }
    }

    /// What must go on while the window is hidden.
    pub fn work(&mut self, context: &egui::Context) {
        if self.session.poll() {
            self.load_textures(context);
        }
        if context.input(|input| input.viewport().close_requested()) && !self.session.has_quit {
            self.session.run(Command::Leave(Departure::Quit));
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            context.request_repaint();
        } else if self.session.has_quit {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        let name = self.session.document.path().and_then(|path| path.file_name());
        let name = name.map_or("Untitled".into(), |name| name.to_string_lossy());
        let mark = if self.session.has_unsaved_work() { "*" } else { "" };
        let title = format!("{mark}{name} - sceneloom");
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn load_textures(&mut self, context: &egui::Context) {
        let Some(frame) = &self.session.frame else { return };
        let size = [frame.colors.width() as usize; 2];
        let colors = egui::ColorImage::from_rgb(size, &frame.colors);
        self.view.layout = Some(context.load_texture("layout", colors, TextureOptions::LINEAR));

        let mut renderer = self.graphics.renderer.write();
        self.view.picture.inspect(|old| renderer.free_texture(old));
        self.view.picture = frame.picture.as_ref().ok().map(|texture| {
            let view = texture.create_view(&Default::default());
            renderer.register_native_texture(&self.graphics.device, &view, wgpu::FilterMode::Linear)
        });
    }
}

/// wgpu refuses to resize a surface while another thread submits, and by default panics. The flag
/// says when that has happened. No error of a frame is worth the user's unsaved scene.
fn watch_for_errors(device: &wgpu::Device, context: egui::Context) -> Arc<AtomicBool> {
    let resize_failed = Arc::new(AtomicBool::new(false));
    let flag = resize_failed.clone();
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        if error.to_string().contains("before reconfiguring the Surface") {
            flag.store(true, Ordering::Relaxed);
            context.request_repaint();
        } else if !flag.load(Ordering::Relaxed) {
            say!("warning: cannot draw the window: {error}");
        }
    }));
    resize_failed
}

impl eframe::App for Studio {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        if self.resize_failed.swap(false, Ordering::Relaxed)
            && let Some(mut config) = frame.wgpu_surface_config()
        {
            // Only a change of settings makes eframe try again.
            let latency = &mut config.desired_maximum_frame_latency;
            *latency = Some(if *latency == Some(1) { 2 } else { 1 });
            frame.set_wgpu_surface_config(config);
        }
        self.work(context);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
