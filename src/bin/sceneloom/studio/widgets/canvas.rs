//! The layout and the picture, side by side. Objects can be dragged in either.

use std::sync::Arc;

use eframe::egui::{
    Button, Color32, CursorIcon, DragValue, FontId, Galley, Image, Label, Painter, Pos2, Rect,
    Response, Sense, Shape, Stroke, StrokeKind, TextureId, Ui, Vec2, pos2, vec2,
};
use sceneloom::scene::Pin;

use super::Pass;
use super::theme::{self, ACCENT, BAD, named};
use crate::studio::scene::{Edit, name};
use crate::studio::session::Command;

const GAP: f32 = 16.0;
/// The least height that is left for what lies below.
const COMPOSER_HEIGHT: f32 = 244.0;
const LEAST_SIDE: f32 = 220.0;
const SIDE_FOR_HINT: f32 = 360.0;

/// An object's name, and where it is written.
struct Tag {
    object: usize,
    rect: Rect,
    text: Arc<Galley>,
}

impl Pass<'_> {
    pub fn canvases(&mut self, ui: &mut Ui) {
        let (room, scene) = (ui.available_size(), self.session.document.scene());
        let side = ((room.x - GAP) / 2.0).min(room.y - COMPOSER_HEIGHT).max(LEAST_SIDE).floor();
        ui.horizontal_top(|ui| {
            ui.add_space(((room.x - GAP) / 2.0 - side).max(0.0));
            ui.vertical(|ui| {
                ui.set_width(side);
                ui.horizontal(|ui| {
                    ui.heading("Layout");
                    if side > SIDE_FOR_HINT {
                        theme::hint(ui, "Drag an object to pin it");
                    }
                    self.stepper(ui, "Seed", scene.seed, Edit::Seed);
                });
                let texture = self.view.layout.as_ref().map(|texture| texture.id());
                let response = self.canvas(ui, side, texture).accessible_name("Layout canvas");
                let painter = ui.painter_at(response.rect);
                let tags = self.tags(&painter, response.rect);
                self.annotate(&painter, response.rect, &tags);
                self.handle(ui, &response, &tags);
            });
            ui.add_space(GAP - ui.spacing().item_spacing.x);
            ui.vertical(|ui| {
                ui.set_width(side);
                ui.horizontal(|ui| {
                    ui.heading("Picture");
                    self.stepper(ui, "Style", scene.style, Edit::Style);
                });
                let response = self.canvas(ui, side, self.view.picture);
                if let Some(Err(error)) = self.session.frame.as_ref().map(|frame| &frame.picture) {
                    ui.place(response.rect.shrink(GAP), Label::new(error.to_string()).wrap());
                }
                self.handle(ui, &response.accessible_name("Picture canvas"), &[]);
            });
        });
        ui.add_space(2.0);
    }

    fn stepper(&mut self, ui: &mut Ui, what: &str, seed: u64, edit: fn(u64) -> Edit) {
        let (mut new, name) = (seed, what.to_lowercase());
        theme::from_right(ui, |ui| {
            if named(ui, Button::new("+"), format!("Next {name}")) {
                new = seed.saturating_add(1);
            }
            let field = DragValue::new(&mut new).speed(0.0).update_while_editing(false);
            ui.add(field).accessible_name(what);
            if named(ui, Button::new("–"), format!("Previous {name}")) {
                new = seed.saturating_sub(1);
            }
            ui.weak(what);
        });
        if new != seed {
            self.edit(edit(new));
        }
    }

    fn canvas(&self, ui: &mut Ui, side: f32, texture: Option<TextureId>) -> Response {
        let (rect, response) = ui.allocate_exact_size(Vec2::splat(side), Sense::click_and_drag());
        match texture.filter(|_| self.session.frame.is_some()) {
            Some(texture) => {
                Image::new((texture, rect.size())).corner_radius(6).paint_at(ui, rect);
            }
            None => drop(ui.painter().rect_filled(rect, 6, theme::WELL)),
        }
        response
    }

    /// A point of the layout, as shares of its side.
    fn share(&self, x: f64, y: f64) -> Vec2 {
        vec2(x as f32, y as f32) / self.side as f32
    }

    fn centroid(&self, object: usize) -> Option<Vec2> {
        self.regions[object].map(|region| self.share(region.centroid[0], region.centroid[1]))
    }

    fn bounds(&self, object: usize, canvas: Rect) -> Option<Rect> {
        let region = self.regions[object]?;
        let corner = |x, y| canvas.lerp_inside(self.share(x as f64, y as f64));
        Some(Rect::from_min_max(
            corner(region.left, region.top),
            corner(region.right, region.bottom),
        ))
    }

    /// A tag sits on its object, or above one that it would hide, and makes way for the others.
    fn tags(&self, painter: &Painter, canvas: Rect) -> Vec<Tag> {
        let mut tags: Vec<Tag> = Vec::new();
        for object in 0..self.regions.len() {
            let Some((centroid, bounds)) = self.centroid(object).zip(self.bounds(object, canvas))
            else {
                continue;
            };
            let is_locked =
                self.session.document.scene().is_locked(object, &self.session.vocabulary);
            let text = self.label(object) + if is_locked { " · locked" } else { "" };
            let text = painter.layout_no_wrap(text, FontId::proportional(13.0), Color32::WHITE);
            let size = text.size() + vec2(16.0, 6.0);
            let mut centre = canvas.lerp_inside(centroid);
            if bounds.width() < 3.0 * size.x && bounds.height() < 4.0 * size.y {
                centre.y = bounds.top() - size.y * 0.7;
            } else if self.prompt.pins()[object].at.is_some() {
                centre.y -= size.y;
            }
            let room = canvas.shrink2(size / 2.0 + Vec2::splat(4.0));
            let place = |rows: f32| {
                Rect::from_center_size(room.clamp(centre + vec2(0.0, rows * (size.y + 2.0))), size)
            };
            let is_free = |rect: &Rect| tags.iter().all(|tag| !tag.rect.intersects(*rect));
            let rect = [0.0, -1.0, 1.0, -2.0, 2.0].map(place).into_iter().find(is_free);
            tags.push(Tag { object, rect: rect.unwrap_or(place(0.0)), text });
        }
        tags
    }

    fn annotate(&self, painter: &Painter, canvas: Rect, tags: &[Tag]) {
        let selected = self.selected();
        if let Some(bounds) = selected.and_then(|object| self.bounds(object, canvas)) {
            let frame = bounds.expand(3.0).intersect(canvas);
            painter.rect_stroke(frame, 4, Stroke::new(1.5, Color32::WHITE), StrokeKind::Inside);
        }
        let anchor = |end| tags.iter().find(|tag| tag.object == end).map(|tag| tag.rect.center());
        for edge in &self.prompt.graph().edges {
            let Some(ends) = anchor(edge.subject).zip(anchor(edge.object)) else { continue };
            let ends = <[Pos2; 2]>::from(ends);
            if self.is_broken(edge) {
                painter.line_segment(ends, Stroke::new(4.0, Color32::from_black_alpha(90)));
                painter.extend(Shape::dashed_line(&ends, Stroke::new(2.5, BAD), 7.0, 5.0));
            } else {
                painter.line_segment(ends, Stroke::new(1.5, Color32::from_white_alpha(130)));
            }
            if self.is_broken(edge) || [Some(edge.subject), Some(edge.object)].contains(&selected) {
                let ink = if self.is_broken(edge) { BAD } else { theme::TEXT };
                let words = edge.relation.to_string();
                let words = painter.layout_no_wrap(words, FontId::proportional(11.0), ink);
                let rect = Rect::from_center_size(ends[0].lerp(ends[1], 0.5), words.size());
                painter.rect_filled(rect.expand2(vec2(4.0, 1.0)), 3, theme::CONTROL);
                painter.galley(rect.min, words, ink);
            }
        }
        for (pin, region) in self.prompt.pins().iter().zip(&self.regions) {
            let fill = if pin.holds(*region, self.side) { ACCENT } else { BAD };
            if let Some([x, y]) = pin.at {
                let place = canvas.lerp_inside(vec2(x as f32, y as f32));
                painter.circle(place, 4.5, fill, Stroke::new(1.5, Color32::WHITE));
            }
        }
        for Tag { object, rect, text } in tags {
            let fill = if selected == Some(*object) { ACCENT } else { theme::PANEL };
            painter.rect_filled(*rect, 11, fill);
            painter.galley(rect.center() - text.size() / 2.0, text.clone(), Color32::WHITE);
        }
    }

    fn object_at(&self, point: Pos2, canvas: Rect, tags: &[Tag]) -> Option<usize> {
        if let Some(tag) = tags.iter().rfind(|tag| tag.rect.contains(point)) {
            return Some(tag.object);
        }
        let (drawing, vocabulary) =
            (&self.session.frame.as_ref()?.drawing, &self.session.vocabulary);
        let pixel = (point - canvas.min) / canvas.width() * self.side as f32;
        let shown = drawing.layout.owner(pixel.x as usize, pixel.y as usize).checked_sub(1)?;
        self.prompt.find(&name(&drawing.prompt, shown.into(), vocabulary), vocabulary).ok()
    }

    fn handle(&mut self, ui: &Ui, response: &Response, tags: &[Tag]) {
        let canvas = response.rect;
        let share = |point: Pos2| (point - canvas.min) / canvas.width();
        let (pressed, pointer) = ui.input(|i| (i.pointer.press_origin(), i.pointer.interact_pos()));
        let under = |point: Option<Pos2>| self.object_at(point?, canvas, tags);
        let (hovered, taken) = (under(response.hover_pos()), under(pressed));
        if response.clicked() {
            self.select(hovered);
        }
        if response.drag_started() {
            self.select(taken);
            self.view.grip = taken
                .zip(pressed)
                .and_then(|(object, pressed)| Some(self.centroid(object)? - share(pressed)));
        }
        if (response.dragged() || response.drag_stopped())
            && let (Some(object), Some(grip), Some(pointer)) =
                (self.selected(), self.view.grip, pointer)
        {
            let pin = self.prompt.pins()[object];
            let to = (share(pointer) + grip).to_pos2().clamp(Pos2::ZERO, pos2(1.0, 1.0));
            let at = Some([to.x, to.y].map(|share| (f64::from(share) * 100.0).round() / 100.0));
            if at != pin.at {
                self.commands
                    .push(Command::Drag(Edit::Pin(object, Pin { at, bounds: None, ..pin })));
            }
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        } else if hovered.is_some() {
            ui.ctx().set_cursor_icon(CursorIcon::Grab);
        }
        if response.drag_stopped() {
            self.view.grip = None;
            self.commands.push(Command::Release);
        }
    }
}
