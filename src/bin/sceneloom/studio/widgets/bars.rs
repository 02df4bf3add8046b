//! The toolbar with its shortcuts, and the status bar.

use eframe::egui::{Button, Key, KeyboardShortcut, Label, Modifiers, RichText, Ui};

use super::Pass;
use super::theme::{self, BAD, GOOD};
use crate::studio::scene::Edit;
use crate::studio::session::{Command, Departure, Purpose};

struct Tool {
    name: &'static str,
    shortcut: KeyboardShortcut,
    enabled: bool,
    command: Command,
}

impl Pass<'_> {
    fn tools(&self) -> [Tool; 7] {
        let (plain, shifted) = (Modifiers::COMMAND, Modifiers::COMMAND | Modifiers::SHIFT);
        let document = &self.session.document;
        let has_objects = !document.scene().is_empty();
        let can_undo = document.can_undo() || self.session.text_error.is_some();
        let export = Purpose::Export(Default::default());
        [
            ("New", plain, Key::N, true, Command::Leave(Departure::New)),
            ("Open…", plain, Key::O, true, Command::AskPath(Purpose::Open)),
            ("Save", plain, Key::S, has_objects, Command::Save(None)),
            ("Save as…", shifted, Key::S, has_objects, Command::AskPath(Purpose::Save(None))),
            ("Export…", plain, Key::E, has_objects, Command::AskPath(export)),
            ("Undo", plain, Key::Z, can_undo, Command::Undo),
            ("Redo", shifted, Key::Z, document.can_redo(), Command::Redo),
        ]
        .map(|(name, modifiers, key, enabled, command)| Tool {
            name,
            shortcut: KeyboardShortcut::new(modifiers, key),
            enabled,
            command,
        })
    }

    pub fn shortcuts(&mut self, ui: &Ui) {
        if self.session.question.is_some() {
            return;
        }
        // Backwards, since a shortcut also matches with Shift held.
        for tool in self.tools().into_iter().rev() {
            if ui.input_mut(|input| input.consume_shortcut(&tool.shortcut)) && tool.enabled {
                self.commands.push(tool.command);
            }
        }
        if let Some(path) = ui.input(|input| Some(input.raw.dropped_files.first()?.path().into())) {
            self.commands.push(Command::UsePath(Purpose::Open, path));
        }
        let deletes = !ui.ctx().text_edit_focused() && ui.input(|i| i.key_pressed(Key::Delete));
        if let Some(object) = self.selected().filter(|_| deletes) {
            self.edit(Edit::Remove(object));
        }
    }

    pub fn toolbar(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            for tool in self.tools() {
                if matches!(tool.command, Command::Undo) {
                    ui.separator();
                }
                let button = Button::new(tool.name).frame_when_inactive(false);
                let keys = ui.ctx().format_shortcut(&tool.shortcut);
                if ui.add_enabled(tool.enabled, button).on_hover_text(keys).clicked() {
                    self.commands.push(tool.command);
                }
            }
        });
    }

    pub fn status_bar(&mut self, ui: &mut Ui) {
        let (session, adapter) = (self.session, &self.view.adapter);
        let (text, color) = match (&session.notice, &session.frame) {
            (Some(Ok(done)), _) => (done.clone(), GOOD),
            (Some(Err(error)), _) => (error.clone(), BAD),
            (None, None) if session.is_busy() => ("Preparing the models…".into(), theme::MUTED),
            (None, _) if session.is_busy() => ("Drawing…".into(), theme::MUTED),
            (None, None) => ("Add an object to begin".into(), theme::MUTED),
            (None, Some(frame)) => {
                let (prompt, vocabulary) = (&frame.drawing.prompt, &session.vocabulary);
                let faults = prompt.faults(&frame.drawing.layout).into_iter();
                match &faults.map(|f| prompt.describe_fault(f, vocabulary)).collect::<Vec<_>>()[..]
                {
                    [] => ("Every relation and pin holds".into(), GOOD),
                    faults => (format!("The layout {}", faults.join(", ")), BAD),
                }
            }
        };
        ui.horizontal(|ui| {
            theme::from_right(ui, |ui| {
                ui.add_space(8.0);
                let kind = if adapter.software { "Software driver" } else { &adapter.name };
                ui.weak(format!("{kind}, {}", adapter.backend)).on_hover_text(adapter.to_string());
                theme::from_left(ui, |ui| {
                    ui.add_space(8.0);
                    theme::dot(ui, color);
                    ui.add(Label::new(RichText::new(text).color(color)).truncate());
                });
            });
        });
    }
}
