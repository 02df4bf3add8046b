//! A scene with its history and its file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sceneloom::scene::{Result, Vocabulary};

use super::scene::{Drawing, Edit, Scene};

/// Bounds the history's memory: a step holds one layout.
const MOST_UNDO_STEPS: usize = 1000;

/// Tells a scene from all others that the window has had, so that a late layout finds its own.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Revision(u64);

/// What makes several edits one.
#[derive(Clone, Copy, PartialEq)]
pub enum Gesture {
    Dragging,
    Typing { clause: usize },
}

pub struct Document {
    /// From the oldest scene to the last that redo reaches.
    history: Vec<(Revision, Scene)>,
    current: usize,
    newest: Revision,
    saved: Revision,
    gesture: Option<Gesture>,
    home: Option<Home>,
}

/// The file that a document is saved in, and what it held when last read or written.
pub struct Home {
    pub path: PathBuf,
    pub content: Vec<u8>,
}

impl Document {
    pub fn new(scene: Scene, home: Option<Home>) -> Self {
        Self::starting_at(Revision::default(), scene, home)
    }

    fn starting_at(first: Revision, scene: Scene, home: Option<Home>) -> Self {
        let history = vec![(first, scene)];
        Self { history, current: 0, newest: first, saved: first, gesture: None, home }
    }

    /// Starts again with another scene.
    pub fn replace(&mut self, scene: Scene, home: Option<Home>) {
        *self = Self::starting_at(Revision(self.newest.0 + 1), scene, home);
    }

    pub fn scene(&self) -> &Scene {
        &self.history[self.current].1
    }

    pub fn revision(&self) -> Revision {
        self.history[self.current].0
    }

    /// An edit replaces the one before if they are of one `gesture`. That makes one step to undo,
    /// and its stages all start from one layout, so they do not wear it down.
    pub fn edit(
        &mut self,
        edit: Edit,
        gesture: Option<Gesture>,
        vocabulary: &Vocabulary,
    ) -> Result<()> {
        let continues = gesture.is_some() && gesture == self.gesture;
        let starts_over = continues || self.first_relates_new_object(&edit);
        let Some(mut scene) = self.scene().edited(edit, vocabulary)? else { return Ok(()) };
        if starts_over {
            scene.start_from(&self.history[self.current - 1].1);
        }
        self.newest.0 += 1;
        self.history.truncate(self.current + usize::from(!continues));
        self.history.drain(..self.history.len().saturating_sub(MOST_UNDO_STEPS));
        self.history.push((self.newest, scene));
        (self.current, self.gesture) = (self.history.len() - 1, gesture);
        Ok(())
    }

    /// An object without relations lands anywhere, and should leave no trace once it has one.
    fn first_relates_new_object(&self, edit: &Edit) -> bool {
        let (Edit::Connect(edge), Some(before)) = (edit, self.current.checked_sub(1)) else {
            return false;
        };
        let [before, now] = [before, self.current].map(|step| self.history[step].1.prompt.graph());
        let new = before.objects.len();
        now.objects.len() == new + 1
            && now.edges == before.edges
            && [edge.subject, edge.object].contains(&new)
    }

    /// Ends any gesture.
    pub fn release(&mut self) {
        self.gesture = None;
    }

    /// Gives a scene its layout, if it is still in the history.
    pub fn settle(&mut self, revision: Revision, drawing: &Arc<Drawing>) {
        if let Some((_, scene)) = self.history.iter_mut().find(|(own, _)| *own == revision) {
            (scene.drawing, scene.stale) = (Some(drawing.clone()), None);
        }
    }

    pub fn can_undo(&self) -> bool {
        self.current > 0
    }

    pub fn can_redo(&self) -> bool {
        self.current + 1 < self.history.len()
    }

    pub fn undo(&mut self) {
        self.release();
        self.current -= usize::from(self.can_undo());
    }

    pub fn redo(&mut self) {
        self.release();
        self.current += usize::from(self.can_redo());
    }

    pub fn is_modified(&self) -> bool {
        self.saved != self.revision()
    }

    pub fn path(&self) -> Option<&Path> {
        self.home.as_ref().map(|home| home.path.as_path())
    }

    /// Whether saving to `path` would lose anything but an older state of this document.
    pub fn would_overwrite(&self, path: &Path) -> bool {
        let is_as_left =
            |home: &Home| home.path == path && std::fs::read(path).is_ok_and(|c| c == home.content);
        path.exists() && !self.home.as_ref().is_some_and(is_as_left)
    }

    pub fn mark_saved(&mut self, home: Home) {
        self.release();
        (self.saved, self.home) = (self.revision(), Some(home));
    }
}
