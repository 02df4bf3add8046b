//! The two ways to add to a scene: typing its graph, and picking from the vocabulary.

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{
    Button, FontId, Label, RichText, ScrollArea, TextEdit, TextStyle, TextWrapMode, Ui,
};
use sceneloom::scene::Class;

use super::Pass;
use super::theme::{self, BAD, TEXT};
use crate::studio::scene::Edit;
use crate::studio::session::Command;

/// More classes than this are reached by searching.
const MOST_CHIPS: usize = 300;

impl Pass<'_> {
    pub fn composer(&mut self, ui: &mut Ui) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            self.graph_text(ui);
            ui.add_space(2.0);
            self.palette(ui);
        });
    }

    fn graph_text(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.heading("Graph");
            match &self.session.text_error {
                Some(error) => drop(ui.add(Label::new(RichText::new(error).color(BAD)).truncate())),
                None => theme::hint(ui, "Type here, and the scene follows"),
            }
        });
        let mut text = self.session.text.clone();
        let field = TextEdit::multiline(&mut text)
            .id_salt("graph")
            .font(TextStyle::Monospace)
            .hint_text("sky above sea, boat inside sea")
            .desired_rows(1)
            .desired_width(f32::INFINITY)
            .margin(9);
        if ui.add(field).accessible_name("Graph text").changed() {
            self.commands.push(Command::Type(text));
        }
    }

    fn palette(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.heading("Add an object");
            theme::from_right(ui, |ui| {
                let field = TextEdit::singleline(&mut self.view.search).hint_text("Search");
                ui.add(field.desired_width(150.0).margin(5)).accessible_name("Search");
            });
        });
        let search = self.view.search.trim().to_lowercase();
        let classes = self.session.vocabulary.classes().iter().enumerate();
        let mut found = classes.filter(|(_, class)| class.name.to_lowercase().contains(&search));
        ui.horizontal_wrapped(|ui| {
            for (index, class) in found.by_ref().take(MOST_CHIPS) {
                if theme::named(ui, chip(class), format!("Add {}", class.name)) {
                    // The next relation is most likely about it.
                    self.view.draft.subject = usize::MAX;
                    self.edit(Edit::Add { class: index });
                }
            }
            if found.next().is_some() {
                theme::hint(ui, "Search for the rest.");
            }
        });
    }
}

fn chip(class: &Class) -> Button<'static> {
    let mut text = LayoutJob::default();
    text.append("●", 0.0, TextFormat::simple(FontId::monospace(14.0), theme::color(class)));
    text.append(&class.name, 5.0, TextFormat::simple(FontId::proportional(14.0), TEXT));
    Button::new(text).corner_radius(13).wrap_mode(TextWrapMode::Extend)
}
