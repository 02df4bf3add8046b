//! The questions: about unsaved work, for a path, and before overwriting.

use std::path::{Path, PathBuf};

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::text_edit::TextEditState;
use eframe::egui::{Frame, Id, Key, Modal, RichText, TextEdit, Ui};
use sceneloom::scene::{Export, Exporter};

use super::Pass;
use super::theme::{self, BAD};
use crate::studio::session::{Command, Purpose, Question};

impl Pass<'_> {
    pub fn dialog(&mut self, ui: &Ui) {
        let session = self.session;
        if !matches!(session.question, Some(Question::Path(..))) {
            self.view.path = None;
        }
        let Some(question) = &session.question else { return };
        let frame = Frame::popup(ui.style()).inner_margin(20).corner_radius(10);
        let modal = Modal::new(Id::unique("question")).frame(frame).show(ui.ctx(), |ui| {
            ui.set_width(440.0);
            let answers = match question {
                Question::Unsaved(departure) => {
                    ui.heading("Save this scene first?");
                    ui.weak("Its changes are lost otherwise.");
                    let save = ("Save first", Command::Save(Some(departure.clone())));
                    vec![save, ("Discard", Command::LeaveAnyway(departure.clone()))]
                }
                Question::Overwrite(purpose, path) => {
                    ui.heading(format!("Overwrite {}?", path.display()));
                    ui.weak(match purpose {
                        Purpose::Export(_) => {
                            "Any earlier results there are removed. Other files stay."
                        }
                        _ => "The file holds something that this window did not put there.",
                    });
                    vec![("Overwrite", Command::UsePathAnyway(purpose.clone(), path.clone()))]
                }
                Question::Path(purpose, offer) => {
                    Vec::from_iter(self.path_form(ui, purpose, offer))
                }
            };
            if let Some(Err(error)) = &session.notice {
                ui.label(RichText::new(error).color(BAD));
            }
            ui.add_space(10.0);
            ui.horizontal(|ui| theme::from_right(ui, |ui| self.answers(ui, answers)));
        });
        if modal.should_close() {
            self.commands.push(Command::Dismiss);
        }
    }

    fn answers(&mut self, ui: &mut Ui, answers: Vec<(&str, Command)>) {
        let answers = answers.into_iter().chain([("Cancel", Command::Dismiss)]);
        for (index, (text, command)) in answers.enumerate() {
            let button = if index == 0 { ui.add(theme::primary(text)) } else { ui.button(text) };
            self.commands.extend(button.clicked().then_some(command));
        }
    }

    /// The path can always be typed, since not every desktop offers a file chooser.
    fn path_form(
        &mut self,
        ui: &mut Ui,
        purpose: &Purpose,
        offer: &str,
    ) -> Option<(&'static str, Command)> {
        let (title, verb) = match purpose {
            Purpose::Open => ("Open a scene or a graph", "Open file"),
            Purpose::Save(_) => ("Save the scene as", "Save file"),
            Purpose::Export(_) => ("Export to a folder", "Export files"),
        };
        ui.heading(title);
        let is_new = self.view.path.is_none();
        let text = self.view.path.get_or_insert_with(|| offer.into());
        let mut is_entered = false;
        ui.horizontal(|ui| {
            theme::from_right(ui, |ui| {
                if ui.button("Browse…").clicked()
                    && let Some(path) = browse(purpose, &resolve(text))
                {
                    *text = path.display().to_string();
                }
                let field = TextEdit::singleline(text).desired_width(f32::INFINITY).margin(5);
                let response = ui.add(field).accessible_name("Path");
                if is_new {
                    let mut state = TextEditState::default();
                    let ends = [0, offer.chars().count()].map(CCursor::new);
                    state.cursor.set_char_range(Some(CCursorRange::two(ends[0], ends[1])));
                    state.store(ui.ctx(), response.id);
                    response.request_focus();
                }
                is_entered = response.lost_focus() && ui.input(|i| i.key_pressed(Key::Enter));
            });
        });
        let path = (!text.trim().is_empty()).then(|| resolve(text))?;
        theme::hint(ui, &std::path::absolute(&path).unwrap_or_default().to_string_lossy());
        let purpose = match purpose {
            Purpose::Export(_) => self.export_form(ui),
            other => other.clone(),
        };
        let command = Command::UsePath(purpose, path);
        self.commands.extend(is_entered.then(|| command.clone()));
        Some((verb, command))
    }

    fn export_form(&mut self, ui: &mut Ui) -> Purpose {
        let (chosen, vocabulary) = (&mut self.view.exports, &self.session.vocabulary);
        ui.add_space(6.0);
        ui.label("The picture, the layout and a report, and also:");
        ui.columns(2, |columns| {
            for (index, &export) in Export::ALL.iter().enumerate() {
                let mut is_chosen = chosen.remove(&export);
                let column = &mut columns[2 * index / Export::ALL.len()];
                column.horizontal(|ui| ui.checkbox(&mut is_chosen, export.name()));
                chosen.extend(is_chosen.then_some(export));
            }
        });
        for &export in chosen.iter() {
            let exporter = Exporter::new(export, vocabulary);
            let mut classes = self.prompt.graph().objects.iter();
            if let Some(&class) = classes.find(|&&class| exporter.lacks(class)) {
                let name = vocabulary.name(class);
                theme::hint(
                    ui,
                    &format!("{export} leaves out classes that it lacks, such as {name}"),
                );
            }
        }
        Purpose::Export(chosen.clone())
    }
}

/// A path as people paste or type it: perhaps in quotes, or from `~`.
fn resolve(text: &str) -> PathBuf {
    let path = Path::new(text.trim().trim_matches(['"', '\'']));
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.into())
}

fn browse(purpose: &Purpose, path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).unwrap_or_default();
    let dialog = rfd::FileDialog::new().set_directory(path.parent().unwrap_or(&path));
    match purpose {
        Purpose::Open => dialog.pick_file(),
        Purpose::Save(_) => {
            dialog.set_file_name(path.file_name().unwrap_or_default().to_string_lossy()).save_file()
        }
        Purpose::Export(_) => dialog.pick_folder(),
    }
}
