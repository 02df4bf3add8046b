//! Clicks, keys and drags, each followed by a wait for the engine.

use std::time::{Duration, Instant};

use clap::Parser;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Vec2, ViewportEvent, ViewportId, vec2};
use eframe::egui_wgpu::{RenderState, WgpuConfiguration};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use sceneloom::gpu::wgpu;
use sceneloom::scene::Layout;

use crate::studio::session::Session;
use crate::studio::window::{SIZE, Start, Studio, setup};
use crate::{Arguments, Command};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Driver {
    harness: Harness<'static, Option<Studio>>,
    graphics: RenderState,
}

impl Driver {
    pub fn start(graph: &str) -> Self {
        let Arguments { command, device } = Arguments::parse_from(["sceneloom", "studio", graph]);
        let Command::Studio(arguments) = command else { unreachable!() };
        let config =
            WgpuConfiguration { wgpu_setup: setup(&device).unwrap(), ..Default::default() };
        let instance = pollster::block_on(config.wgpu_setup.new_instance());
        let graphics = RenderState::create(&config, &instance, None, Default::default());
        let graphics = pollster::block_on(graphics).unwrap();

        let frame = |ui: &mut eframe::egui::Ui, studio: &mut Option<Studio>| {
            if let Some(studio) = studio {
                studio.work(ui.ctx());
                studio.show(ui);
            }
        };
        let mut harness = Harness::builder().with_size(SIZE).build_ui_state(frame, None);
        let studio = Studio::new(Start::read(&arguments).unwrap(), graphics.clone(), &harness.ctx);
        *harness.state_mut() = Some(studio);
        let mut driver = Self { harness, graphics };
        driver.settle();
        driver
    }

    pub fn session(&self) -> &Session {
        &self.harness.state().as_ref().unwrap().session
    }

    pub fn wait_for(&mut self, condition: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !condition(self) {
            assert!(start.elapsed() < PATIENCE, "{:?}", self.session().notice);
            std::thread::sleep(Duration::from_millis(50));
            self.harness.step();
        }
    }

    fn settle(&mut self) {
        self.harness.step();
        self.wait_for(|driver| !driver.session().is_busy());
        // A dialog takes a frame to measure itself, and another to find its place.
        self.harness.run_steps(3);
    }

    pub fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    pub fn click(&mut self, label: &str) {
        self.harness.get_by_label(label).click();
        self.settle();
    }

    /// For an entry of an open menu, which other widgets may share its text with.
    pub fn click_last(&mut self, label: &str) {
        self.harness.get_all_by_label(label).last().unwrap().click();
        self.settle();
    }

    /// Both within one frame.
    pub fn undo_and_click(&mut self, label: &str) {
        let (key, modifiers) = (Key::Z, Modifiers::COMMAND);
        let undo = Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        self.harness.input_mut().events.push(undo);
        self.harness.get_by_label(label).click_accesskit();
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces a field's text.
    pub fn type_in(&mut self, label: &str, text: &str) {
        self.click(label);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
        self.settle();
    }

    /// Drags an object by its centroid, to a place in shares of the side.
    pub fn drag(&mut self, name: &str, to: Vec2) {
        let canvas = self.harness.get_by_label("Layout canvas").rect();
        let [from, to] = [self.centroid(name), to].map(|share| canvas.lerp_inside(share));
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        self.harness.hover_at(from);
        self.harness.event(Event::PointerButton { pos: from, button, pressed: true, modifiers });
        (1..=4).for_each(|step| self.harness.hover_at(from.lerp(to, step as f32 / 4.0)));
        self.harness.event(Event::PointerButton { pos: to, button, pressed: false, modifiers });
        self.settle();
    }

    pub fn close(&mut self) {
        let window = self.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default();
        window.events.push(ViewportEvent::Close);
        self.settle();
    }

    pub fn layout(&self) -> Layout {
        self.session().frame.as_ref().unwrap().drawing.layout.clone()
    }

    pub fn centroid(&self, name: &str) -> Vec2 {
        let Session { frame: Some(frame), vocabulary, .. } = self.session() else { panic!() };
        let object = frame.drawing.prompt.find(name, vocabulary).unwrap();
        let [x, y] = frame.regions[object].unwrap().centroid;
        vec2(x as f32, y as f32) / frame.drawing.layout.size as f32
    }

    /// The bytes of the texture on show.
    pub fn picture(&self) -> Vec<u8> {
        let RenderState { device, queue, .. } = &self.graphics;
        let texture = self.session().frame.as_ref().unwrap().picture.as_ref().unwrap();
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(4 * texture.width() * texture.height()),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let bytes_per_row = Some(4 * texture.width());
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        let target = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., Result::unwrap);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        buffer.get_mapped_range(..).unwrap().to_vec()
    }
}
