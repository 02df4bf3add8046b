//! The lists of objects and relations.

use eframe::egui::{Button, ComboBox, Label, RichText, Slider, SliderClamping, Ui};
use sceneloom::scene::{Edge, Pin, Relation};

use super::Pass;
use super::theme::{self, BAD, GOOD, TEXT, named};
use crate::studio::scene::Edit;
use crate::studio::session::Command;

fn remove_button(ui: &mut Ui, what: &str) -> bool {
    named(ui, Button::new("×").frame_when_inactive(false), format!("Remove {what}"))
}

fn choose<T: Copy + PartialEq>(
    ui: &mut Ui,
    name: &str,
    value: &mut T,
    options: impl IntoIterator<Item = T>,
    text: impl Fn(T) -> String,
) {
    ui.scope(|ui| {
        ui.set_max_width(102.0);
        let menu = ComboBox::from_id_salt(name).width(102.0).height(320.0).truncate();
        let shown = menu.selected_text(text(*value)).show_ui(ui, |ui| {
            for option in options {
                ui.selectable_value(value, option, text(option));
            }
        });
        shown.response.accessible_name(name);
    });
}

impl Pass<'_> {
    pub fn outline(&mut self, ui: &mut Ui) {
        let graph = self.prompt.graph();
        ui.heading("Objects");
        if graph.objects.is_empty() {
            theme::hint(ui, "None yet. Choose one under \"Add an object\".");
        }
        for object in 0..graph.objects.len() {
            ui.horizontal(|ui| self.object_row(ui, object));
            if self.selected() == Some(object) {
                ui.horizontal(|ui| self.size_row(ui, object));
            }
        }

        ui.add_space(16.0);
        ui.heading("Relations");
        for (index, edge) in graph.edges.iter().enumerate() {
            ui.horizontal(|ui| self.relation_row(ui, index, edge));
        }
        for contradiction in graph.contradictions(&self.session.vocabulary) {
            ui.label(RichText::new(contradiction).small().color(BAD));
        }
        ui.add_space(6.0);
        match graph.objects.len() {
            ..2 => theme::hint(ui, "A relation joins two objects."),
            objects => self.new_relation(ui, objects),
        }
    }

    fn object_row(&mut self, ui: &mut Ui, object: usize) {
        let (vocabulary, label) = (&self.session.vocabulary, self.label(object));
        let is_locked = self.session.document.scene().is_locked(object, vocabulary);
        theme::dot(ui, theme::color(&vocabulary.classes()[self.prompt.graph().objects[object]]));
        theme::from_right(ui, |ui| {
            if remove_button(ui, &label) {
                self.edit(Edit::Remove(object));
            }
            let redraw = |ui: &mut Ui| named(ui, Button::new("Redraw"), format!("Redraw {label}"));
            if ui.add_enabled_ui(!is_locked, redraw).inner {
                self.edit(Edit::Redraw(object));
            }
            let name = format!("Keep {label} as it is, whatever the seed");
            if named(ui, Button::new("Lock").selected(is_locked), name) {
                self.edit(Edit::Lock(object, !is_locked));
            }
            if !self.prompt.pins()[object].is_free()
                && named(ui, Button::new("Unpin"), format!("Unpin {label}"))
            {
                self.edit(Edit::Pin(object, Pin::default()));
            }
            theme::from_left(ui, |ui| {
                let is_selected = self.selected() == Some(object);
                let is_hidden = self.regions[object].is_none() && !self.session.is_busy();
                let text = RichText::new(&label).color(if is_hidden { BAD } else { TEXT });
                let face = Button::selectable(is_selected, text).truncate();
                if named(ui, face, format!("Select {label}")) {
                    self.select((!is_selected).then_some(object));
                }
            });
        });
    }

    fn size_row(&mut self, ui: &mut Ui, object: usize) {
        let pin = self.prompt.pins()[object];
        let drawn = self.regions[object].map_or(0, |region| region.area) as f64;
        let mut percent = 100.0 * pin.size.unwrap_or(drawn / self.side.pow(2) as f64);
        ui.add_space(29.0);
        let label = ui.weak("Size");
        ui.spacing_mut().slider_width = 170.0;
        let slider = Slider::new(&mut percent, 0.1..=90.0).logarithmic(true).fixed_decimals(1);
        let slider = slider.clamping(SliderClamping::Edits).suffix("%");
        let response = ui.add(slider).labelled_by(label.id);
        if response.changed() {
            let size = Some((percent * 10.0).round() / 1000.0);
            self.commands.push(Command::Drag(Edit::Pin(object, Pin { size, bounds: None, ..pin })));
        }
        if response.drag_stopped() || (response.changed() && !response.dragged()) {
            self.commands.push(Command::Release);
        }
    }

    fn relation_row(&mut self, ui: &mut Ui, index: usize, edge: &Edge) {
        let [subject, object] = [edge.subject, edge.object].map(|end| self.label(end));
        let text = format!("{subject} {} {object}", edge.relation);
        let is_broken = self.is_broken(edge);
        theme::dot(ui, if is_broken { BAD } else { GOOD });
        theme::from_right(ui, |ui| {
            if remove_button(ui, &text) {
                self.edit(Edit::Disconnect(index));
            }
            if is_broken {
                ui.colored_label(BAD, "broken");
            }
            theme::from_left(ui, |ui| drop(ui.add(Label::new(text).truncate())));
        });
    }

    fn new_relation(&mut self, ui: &mut Ui, objects: usize) {
        let mut draft = self.view.draft;
        draft.subject = draft.subject.min(objects - 1);
        if draft.object >= objects || draft.object == draft.subject {
            draft.object = usize::from(draft.subject == 0);
        }
        ui.horizontal(|ui| {
            let others = (0..objects).filter(move |&other| other != draft.subject);
            choose(ui, "Subject", &mut draft.subject, 0..objects, |k| self.label(k));
            choose(ui, "Relation", &mut draft.relation, Relation::ALL, |r| r.to_string());
            choose(ui, "Object", &mut draft.object, others, |k| self.label(k));
        });
        if ui.add(theme::primary("Add relation")).clicked() {
            self.edit(Edit::Connect(draft));
        }
        self.view.draft = draft;
    }
}
