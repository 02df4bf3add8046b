//! Bending a model's layouts to pins and to an earlier layout. It needs nothing of the model but
//! its draws, so it works with any.

mod collage;
mod layers;
mod morph;
mod seat;
mod sprite;
#[cfg(test)]
mod tests;
mod warp;

pub use morph::Morph;

use super::{Edge, Error, Graph, Layout, Pin, Prompt, Result, Vocabulary};
use collage::Collage;
use layers::Layers;

/// What becomes of an object's place and shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The earlier layout does not show it, so the model draws it.
    New,
    /// The model draws it again.
    Redrawn,
    /// It stays, but gives way to objects that are drawn or pinned.
    Kept,
    /// It stays. Only things, islands of stuff and new or pinned objects can cover it.
    Locked,
}

impl Role {
    fn stays(self) -> bool {
        matches!(self, Self::Kept | Self::Locked)
    }
}

/// What to draw: a prompt, and what to keep of an earlier layout. A pin moves even a locked object.
#[derive(Clone, Debug, PartialEq)]
pub struct Steering {
    prompt: Prompt,
    /// With the prompt's objects, and void where others were.
    earlier: Option<Layout>,
    roles: Vec<Role>,
    /// The pins that the earlier layout was steered to, and keeps. Nudging again would only drift.
    settled: Vec<Pin>,
}

impl From<Prompt> for Steering {
    fn from(prompt: Prompt) -> Self {
        let objects = prompt.pins.len();
        let (roles, settled) = (vec![Role::New; objects], vec![Pin::default(); objects]);
        Self { prompt, earlier: None, roles, settled }
    }
}

impl From<Graph> for Steering {
    fn from(graph: Graph) -> Self {
        Prompt::from(graph).into()
    }
}

impl Steering {
    /// Draws `prompt` as an edit of an `earlier` one, which gave `layout`. They may be the same.
    ///
    /// Objects of the same class and number are kept. Where a new relation between two of them does
    /// not hold, the smaller is redrawn.
    pub fn editing(prompt: Prompt, earlier: &Prompt, layout: &Layout) -> Result<Self> {
        prompt.graph.check_limits()?;
        layout.check_fits(&earlier.graph.objects)?;
        let successor = |object| prompt.position(earlier.mention(object));
        let layout = layout.renumbered(&prompt.graph.objects, successor);
        let regions = layout.regions();
        let role = |region: &Option<_>| if region.is_some() { Role::Kept } else { Role::New };
        let mut roles: Vec<_> = regions.iter().map(role).collect();

        let ends = |prompt: &Prompt, edge: &Edge| {
            let mention = |end| (end < prompt.pins.len()).then(|| prompt.mention(end));
            (mention(edge.subject), edge.relation, mention(edge.object))
        };
        let old: Vec<_> = earlier.graph.edges.iter().map(|edge| ends(earlier, edge)).collect();
        for edge in &prompt.graph.edges {
            let movable = [edge.subject, edge.object].map(|end| {
                let unmoved = roles.get(end) == Some(&Role::Kept) && prompt.pins[end].is_free();
                regions.get(end)?.filter(|_| unmoved).map(|region| (region.area, end))
            });
            if let [Some(one), Some(other)] = movable
                && !edge.holds(&regions)
                && !old.contains(&ends(&prompt, edge))
            {
                roles[one.min(other).1] = Role::Redrawn;
            }
        }
        let settled = |object: usize| {
            let pin = earlier.pins[earlier.position(prompt.mention(object))?];
            pin.holds(regions[object], layout.size).then_some(pin)
        };
        let settled = (0..roles.len()).map(|object| settled(object).unwrap_or_default()).collect();
        let earlier = regions.iter().any(Option::is_some).then_some(layout);
        Ok(Self { prompt, earlier, roles, settled })
    }

    /// The graph and its pins.
    pub fn prompt(&self) -> &Prompt {
        &self.prompt
    }

    /// Each object's role.
    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    /// Replaces an object's pin. The default pin frees it.
    pub fn pin(&mut self, object: usize, pin: Pin) -> Result<()> {
        self.prompt.pin(object, pin)
    }

    /// Holds an object as it was. One that is [new](Role::New) stays new.
    pub fn lock(&mut self, object: usize) -> Result<()> {
        self.cast(object, Role::Locked)
    }

    /// Has the model draw an object again.
    pub fn redraw(&mut self, object: usize) -> Result<()> {
        self.cast(object, Role::Redrawn)
    }

    /// Has the model draw again every object that is not locked.
    pub fn redraw_unlocked(&mut self) {
        self.roles.iter_mut().filter(|role| **role == Role::Kept).for_each(|r| *r = Role::Redrawn);
    }

    fn cast(&mut self, index: usize, role: Role) -> Result<()> {
        let objects = self.roles.len();
        match self.roles.get_mut(index).ok_or(Error::NoSuchObject { index, objects })? {
            Role::New => {}
            own => *own = role,
        }
        Ok(())
    }

    /// Whether nothing is pinned, kept or locked, so that a model's draw needs no steering.
    pub fn is_plain(&self) -> bool {
        !self.roles.iter().any(|role| role.stays()) && self.prompt.pins.iter().all(Pin::is_free)
    }

    /// Whether anything is left for the model to draw.
    pub fn needs_draw(&self) -> bool {
        !self.roles.iter().all(|role| role.stays())
    }

    pub(crate) fn earlier(&self) -> Option<&Layout> {
        self.earlier.as_ref()
    }

    /// The steered layout of that `size`, and the share of its ground's pixels that had to change.
    /// `drawn` has that size, and is there if it is [needed](Self::needs_draw).
    pub(crate) fn apply(
        &self,
        drawn: Option<Layout>,
        size: usize,
        vocabulary: &Vocabulary,
    ) -> (Layout, f64) {
        let void = || Layout {
            size,
            classes: self.prompt.graph.objects.clone(),
            owners: vec![0; size * size],
        };
        let earlier =
            self.earlier.as_ref().map_or_else(void, |layout| layout.smoothly_resized(size));
        let sources = [drawn.unwrap_or_else(void), earlier];
        let [drawn, earlier] = &sources.clone().map(|layout| Layers::new(layout, vocabulary));
        let collage = Collage { steering: self, drawn, earlier, forced: &[] };
        let mut layout = collage.assemble().without_specks();
        let forced = &self.prompt.unpinned(&layout);
        if !forced.is_empty() {
            let second = Collage { forced, ..collage }.assemble().without_specks();
            if self.prompt.unpinned(&second).len() < forced.len() {
                layout = second;
            }
        }

        let keeps_ground = collage.keeps_ground();
        let counts = |owner: u8| {
            owner.checked_sub(1).is_some_and(|k| self.roles[usize::from(k)].stays() == keeps_ground)
        };
        let pixels = sources[usize::from(keeps_ground)].owners.iter().zip(&layout.owners);
        let changed = pixels.filter(|&(&before, &after)| before != after && counts(before)).count();
        (layout, changed as f64 / (size * size) as f64)
    }
}
