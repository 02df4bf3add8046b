//! Colours and spacing, and the small parts that several panels share.

use eframe::egui::{self, Color32, FontId, RichText, Sense, Stroke, TextStyle, Theme, Ui, vec2};
use sceneloom::scene::Class;

pub const DESK: Color32 = Color32::from_rgb(20, 22, 27);
pub const PANEL: Color32 = Color32::from_rgb(29, 32, 39);
pub const WELL: Color32 = Color32::from_rgb(12, 13, 17);
pub const CONTROL: Color32 = Color32::from_rgb(45, 49, 60);
pub const TEXT: Color32 = Color32::from_rgb(226, 229, 236);
pub const MUTED: Color32 = Color32::from_rgb(152, 159, 174);
pub const ACCENT: Color32 = Color32::from_rgb(56, 104, 200);
pub const GOOD: Color32 = Color32::from_rgb(96, 200, 140);
pub const BAD: Color32 = Color32::from_rgb(255, 112, 104);

pub fn apply_theme(context: &egui::Context) {
    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        style.text_styles.extend([
            (TextStyle::Heading, FontId::proportional(17.0)),
            (TextStyle::Body, FontId::proportional(14.0)),
            (TextStyle::Button, FontId::proportional(14.0)),
            (TextStyle::Small, FontId::proportional(12.0)),
            (TextStyle::Monospace, FontId::monospace(14.0)),
        ]);
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 6.0);
        style.spacing.button_padding = vec2(9.0, 4.0);
        style.spacing.interact_size.y = 26.0;

        let visuals = &mut style.visuals;
        (visuals.window_fill, visuals.extreme_bg_color) = (PANEL, WELL);
        (visuals.weak_text_color, visuals.error_fg_color) = (Some(MUTED), BAD);
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, Color32::WHITE);
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, CONTROL);
        let lit = Color32::from_rgb(62, 68, 83);
        for (state, fill) in [
            (&mut widgets.noninteractive, PANEL),
            (&mut widgets.inactive, CONTROL),
            (&mut widgets.hovered, lit),
            (&mut widgets.open, lit),
            (&mut widgets.active, ACCENT),
        ] {
            (state.bg_fill, state.weak_bg_fill) = (fill, fill);
            (state.fg_stroke.color, state.corner_radius) = (TEXT, 5.into());
        }
    });
}

pub fn color(class: &Class) -> Color32 {
    let [red, green, blue] = class.color;
    Color32::from_rgb(red, green, blue)
}

pub fn dot(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(14.0, 14.0), Sense::hover());
    ui.painter().circle(rect.center(), 5.5, color, Stroke::new(1.0, Color32::from_white_alpha(50)));
}

pub fn hint(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).small().color(MUTED));
}

/// A button that shows only `face`, and tells screen readers and the pointer its full `name`.
pub fn named(ui: &mut Ui, face: egui::Button, name: String) -> bool {
    ui.add(face).on_hover_text(&name).accessible_name(name).clicked()
}

pub fn primary(text: &str) -> egui::Button<'_> {
    egui::Button::new(text).fill(ACCENT)
}

/// Lays out the rest of a row from its right end.
pub fn from_right(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), add);
}

/// Lays out what [`from_right`] has left of a row.
pub fn from_left(ui: &mut Ui, add: impl FnOnce(&mut Ui)) {
    ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), add);
}
