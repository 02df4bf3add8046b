//! What the window's commands do. It knows nothing of widgets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use sceneloom::output::{Destination, unused_folder};
use sceneloom::scene::{Export, Graph, Vocabulary};

use super::document::{Document, Gesture, Revision};
use super::engine::{Engine, Frame, Reply, Task};
use super::file::{self, Opened};
use super::scene::{Edit, Scene, parse};

#[derive(Clone)]
pub enum Command {
    Edit(Edit),
    /// One frame of a drag, which [`Release`](Self::Release) ends.
    Drag(Edit),
    Release,
    Type(String),
    Undo,
    Redo,
    /// Asks first if work would be lost.
    Leave(Departure),
    LeaveAnyway(Departure),
    /// Asks for a name if the scene has no file, and afterwards may leave.
    Save(Option<Departure>),
    AskPath(Purpose),
    /// Asks first if a file would be lost.
    UsePath(Purpose, PathBuf),
    UsePathAnyway(Purpose, PathBuf),
    Dismiss,
}

/// A way to stop working on a scene.
#[derive(Clone)]
pub enum Departure {
    New,
    Open(PathBuf),
    Quit,
}

/// What a path is wanted for.
#[derive(Clone)]
pub enum Purpose {
    Open,
    Save(Option<Departure>),
    Export(BTreeSet<Export>),
}

pub enum Question {
    Unsaved(Departure),
    Path(Purpose, String),
    Overwrite(Purpose, PathBuf),
}

pub struct Session {
    pub vocabulary: Vocabulary,
    pub document: Document,
    /// The graph as text, and why it cannot be read.
    pub text: String,
    pub text_error: Option<String>,
    pub question: Option<Question>,
    /// The outcome of the last command.
    pub notice: Option<Result<String, String>>,
    /// The latest from the engine. It lags behind the document while that is [busy](Self::is_busy).
    pub frame: Option<Frame>,
    pub has_quit: bool,
    engine: Engine,
    requested: Option<Revision>,
    answered: Option<Revision>,
    /// A save that waits for the scene's layout.
    deferred: Option<Command>,
}

impl Session {
    pub fn new(engine: Engine, vocabulary: Vocabulary, opened: Opened) -> Self {
        Self {
            text: opened.scene.prompt.describe(&vocabulary),
            text_error: None,
            document: Document::new(opened.scene, opened.home),
            question: None,
            notice: opened.remark.map(Ok),
            frame: None,
            has_quit: false,
            requested: None,
            answered: None,
            deferred: None,
            vocabulary,
            engine,
        }
    }

    pub fn is_busy(&self) -> bool {
        let is_answered = self.answered == Some(self.document.revision());
        self.engine.is_running() && !is_answered && !self.document.scene().is_empty()
    }

    pub fn has_unsaved_work(&self) -> bool {
        (self.document.is_modified() && !self.document.scene().is_empty())
            || self.text_error.is_some()
    }

    /// Trades work with the engine, and says whether there is a new [`frame`](Self::frame).
    pub fn poll(&mut self) -> bool {
        let mut is_new = false;
        while let Some(reply) = self.engine.receive() {
            match reply {
                Reply::Shown(revision, Ok(frame)) => {
                    self.document.settle(revision, &frame.drawing);
                    (self.answered, self.frame, is_new) = (Some(revision), Some(frame), true);
                }
                Reply::Shown(revision, Err(error)) => {
                    self.answered = Some(revision);
                    self.fail(&error);
                }
                Reply::Exported(Ok(done)) => self.notice = Some(Ok(done)),
                Reply::Exported(Err(error)) => self.fail(&error),
                Reply::Stopped(error) => self.fail(&error.context("the engine has stopped")),
            }
        }
        let (revision, scene) = (self.document.revision(), self.document.scene());
        if scene.is_empty() {
            (self.frame, self.requested, self.answered) = (None, None, None);
        } else if self.requested.replace(revision) != Some(revision) {
            self.engine.send(Task::Show(revision, scene.clone()));
        }
        let is_busy = self.is_busy();
        if let Some(command) = self.deferred.take_if(|_| !is_busy) {
            self.run(command);
        }
        is_new
    }

    pub fn run(&mut self, command: Command) {
        if self.engine.is_running() && !matches!(command, Command::Release) {
            self.notice = None;
        }
        if let Err(error) = self.try_run(command) {
            self.fail(&error);
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.notice = Some(Err(format!("{error:#}")));
    }

    fn try_run(&mut self, command: Command) -> anyhow::Result<()> {
        let (document, vocabulary) = (&mut self.document, &self.vocabulary);
        let (revision, is_typed) = (document.revision(), matches!(command, Command::Type(_)));
        match command {
            Command::Edit(edit) => document.edit(edit, None, vocabulary)?,
            Command::Drag(edit) => document.edit(edit, Some(Gesture::Dragging), vocabulary)?,
            Command::Release => document.release(),
            Command::Type(text) => {
                let [old, new] = [&self.text, &text].map(|text| text.split([',', ';', '\n']));
                let clause = old.zip(new).take_while(|(old, new)| old == new).count();
                let typing = Some(Gesture::Typing { clause });
                let retype = |prompt| document.edit(Edit::Retype(prompt), typing, vocabulary);
                self.text_error =
                    parse(&text, vocabulary).and_then(retype).err().map(|e| e.to_string());
                self.text = text;
            }
            Command::Undo if self.text_error.is_some() => self.rewrite_text(),
            Command::Undo => document.undo(),
            Command::Redo => document.redo(),
            Command::Leave(departure) => self.leave(departure)?,
            Command::LeaveAnyway(departure) => self.depart(departure)?,
            Command::Save(then) => match document.path().map(Path::to_owned) {
                Some(path) => self.check_path(Purpose::Save(then), path)?,
                None => self.ask_path(Purpose::Save(then)),
            },
            Command::AskPath(purpose) => self.ask_path(purpose),
            Command::UsePath(purpose, path) => self.check_path(purpose, path)?,
            Command::UsePathAnyway(purpose, path) => self.use_path(purpose, path)?,
            Command::Dismiss => self.question = None,
        }
        if !is_typed && self.document.revision() != revision {
            self.rewrite_text();
        }
        Ok(())
    }

    fn rewrite_text(&mut self) {
        self.text = self.document.scene().prompt.describe(&self.vocabulary);
        self.text_error = None;
    }

    fn leave(&mut self, departure: Departure) -> anyhow::Result<()> {
        if !self.has_unsaved_work() {
            return self.depart(departure);
        }
        self.question = Some(Question::Unsaved(departure));
        Ok(())
    }

    fn depart(&mut self, departure: Departure) -> anyhow::Result<()> {
        match departure {
            Departure::New => self.document.replace(Scene::new(Graph::default().into()), None),
            Departure::Open(path) => {
                let Opened { scene, home, remark } = self.open(&path)?;
                self.document.replace(scene, home);
                self.notice = remark.map(Ok);
            }
            Departure::Quit => self.has_quit = true,
        }
        (self.question, self.deferred) = (None, None);
        Ok(())
    }

    fn open(&self, path: &Path) -> anyhow::Result<Opened> {
        ensure!(path.is_file(), "there is no file {}", path.display());
        file::open(&path.to_string_lossy(), &self.vocabulary)
    }

    fn ask_path(&mut self, purpose: Purpose) {
        let offer = match purpose {
            Purpose::Export(_) => unused_folder(),
            _ => self.document.path().unwrap_or(Path::new("scene.json")).into(),
        };
        self.question = Some(Question::Path(purpose, offer.display().to_string()));
    }

    fn check_path(&mut self, purpose: Purpose, mut path: PathBuf) -> anyhow::Result<()> {
        let overwrites = match purpose {
            Purpose::Open => false,
            Purpose::Save(_) => {
                ensure!(!path.is_dir(), "{} is a folder; add a file's name", path.display());
                if path.extension().is_none() && self.document.path() != Some(&path) {
                    path.set_extension("json");
                }
                self.document.would_overwrite(&path)
            }
            Purpose::Export(_) => has_files(&path),
        };
        if !overwrites {
            return self.use_path(purpose, path);
        }
        self.question = Some(Question::Overwrite(purpose, path));
        Ok(())
    }

    /// A failure leaves the question open, to be answered again.
    fn use_path(&mut self, purpose: Purpose, path: PathBuf) -> anyhow::Result<()> {
        let scene = self.document.scene();
        match purpose {
            Purpose::Open => {
                return self.open(&path).and_then(|_| self.leave(Departure::Open(path)));
            }
            Purpose::Save(_) if self.is_busy() => {
                self.deferred = Some(Command::UsePathAnyway(purpose, path));
            }
            Purpose::Save(then) => {
                ensure!(
                    self.text_error.is_none(),
                    "the graph's text has a mistake; mend or undo it"
                );
                self.document.mark_saved(file::save(scene, &path, &self.vocabulary)?);
                self.notice = Some(Ok(format!("Saved {}", path.display())));
                then.map_or(Ok(()), |departure| self.depart(departure))?;
            }
            Purpose::Export(exports) => {
                ensure!(self.engine.is_running(), "the engine has stopped; save, and start again");
                // A folder with files has been asked about.
                let folder = Destination { overwrite: has_files(&path), ..Destination::new(path) };
                self.engine.send(Task::Export(scene.clone(), folder, Vec::from_iter(exports)));
            }
        }
        self.question = None;
        Ok(())
    }
}

fn has_files(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut files| files.next().is_some())
}
