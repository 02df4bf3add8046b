//! What the user sees. Widgets read the session, and change it only through commands.

mod bars;
mod canvas;
mod composer;
mod dialogs;
mod outline;
mod theme;

use std::collections::BTreeSet;

use eframe::egui::{CentralPanel, Frame, Panel, ScrollArea, TextureHandle, TextureId, Ui, Vec2};
use sceneloom::gpu::AdapterSummary;
use sceneloom::scene::{Edge, Export, Prompt, Region, Relation};
pub use theme::apply_theme;

use super::scene::{Edit, name};
use super::session::{Command, Session};

/// The widgets' own state, which is neither saved nor undone.
pub struct View {
    pub layout: Option<TextureHandle>,
    pub picture: Option<TextureId>,
    adapter: AdapterSummary,
    selected: Option<String>,
    /// In a drag of the selected object: from the pointer to its centroid, in shares of the side.
    grip: Option<Vec2>,
    /// The relation that is being put together. An end past the last object stands for that one.
    draft: Edge,
    search: String,
    /// The path being typed, once the user has changed what a question offers.
    path: Option<String>,
    exports: BTreeSet<Export>,
}

impl View {
    pub fn new(adapter: AdapterSummary) -> Self {
        Self {
            layout: None,
            picture: None,
            selected: None,
            grip: None,
            draft: Edge { subject: usize::MAX, relation: Relation::Below, object: 0 },
            search: String::new(),
            path: None,
            exports: BTreeSet::new(),
            adapter,
        }
    }
}

/// One pass over the widgets.
struct Pass<'a> {
    session: &'a Session,
    prompt: &'a Prompt,
    view: &'a mut View,
    /// Where each of the scene's objects is in the layout on show, which may be an older one.
    regions: Vec<Option<Region>>,
    side: usize,
    commands: Vec<Command>,
}

pub fn show(ui: &mut Ui, session: &Session, view: &mut View) -> Vec<Command> {
    let mut pass = Pass::new(session, view);
    let panel = |margin| Frame::new().fill(theme::PANEL).inner_margin(margin);
    pass.shortcuts(ui);
    Panel::top("tools").frame(panel(8)).show(ui, |ui| pass.toolbar(ui));
    Panel::bottom("status").frame(panel(6)).show(ui, |ui| pass.status_bar(ui));
    Panel::left("outline").frame(panel(14)).exact_size(350.0).resizable(false).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| pass.outline(ui));
    });
    CentralPanel::default_margins().frame(panel(16).fill(theme::DESK)).show(ui, |ui| {
        pass.canvases(ui);
        pass.composer(ui);
    });
    pass.dialog(ui);
    pass.commands
}

impl<'a> Pass<'a> {
    fn new(session: &'a Session, view: &'a mut View) -> Self {
        let (prompt, vocabulary) = (&session.document.scene().prompt, &session.vocabulary);
        let region = |object| {
            let frame = session.frame.as_ref()?;
            let name = name(prompt, object, vocabulary);
            frame.regions[frame.drawing.prompt.find(&name, vocabulary).ok()?]
        };
        Self {
            regions: (0..prompt.pins().len()).map(region).collect(),
            side: session.frame.as_ref().map_or(1, |frame| frame.drawing.layout.size),
            commands: Vec::new(),
            session,
            prompt,
            view,
        }
    }

    fn edit(&mut self, edit: Edit) {
        self.commands.push(Command::Edit(edit));
    }

    fn label(&self, object: usize) -> String {
        self.prompt.label(object, &self.session.vocabulary)
    }

    fn selected(&self) -> Option<usize> {
        self.prompt.find(self.view.selected.as_ref()?, &self.session.vocabulary).ok()
    }

    fn select(&mut self, object: Option<usize>) {
        self.view.selected = object.map(|k| name(self.prompt, k, &self.session.vocabulary));
    }

    /// An object that is still being drawn breaks nothing.
    fn is_broken(&self, edge: &Edge) -> bool {
        let is_awaited = |end: usize| self.regions[end].is_none() && self.session.is_busy();
        !edge.holds(&self.regions) && !is_awaited(edge.subject) && !is_awaited(edge.object)
    }
}
