//! Smaller scenes, for reduction.

use super::{Command, Pipeline, PipelineId, ResourceId, Scene, ShaderId};

impl Scene {
    /// Each has fewer commands, stages, targets or bindings, and still the shader under test. The largest cuts come
    /// first. One need not be runnable.
    pub fn cuts(&self) -> impl Iterator<Item = Scene> {
        let changed = |change: &dyn Fn(&mut Scene)| {
            let mut scene = self.clone();
            change(&mut scene);
            scene.tidied()
        };
        let count = self.commands.len();
        let lengths = std::iter::successors(Some(count), |&length| (length > 1).then_some(length.div_ceil(2)));
        let runs = lengths.filter(|&length| length > 0).flat_map(move |length| {
            (0..count).step_by(length).rev().map(move |start| start..count.min(start + length))
        });
        let fewer_commands = runs.map(move |run| changed(&|scene| drop(scene.commands.drain(run.clone()))));
        let each = move |count: fn(&Pipeline) -> usize, cut: fn(&mut Pipeline, usize)| {
            let places = self.pipelines.iter().enumerate();
            let places = places.flat_map(move |(id, pipeline)| (0..count(pipeline)).map(move |index| (id, index)));
            places.map(move |(id, index)| changed(&|scene| cut(&mut scene.pipelines[id], index)))
        };
        let parts = [
            each(|pipeline| pipeline.stages.len(), |pipeline, index| drop(pipeline.stages.remove(index))),
            each(|pipeline| pipeline.layout.iter().count(), |pipeline, _| pipeline.layout = None),
            each(
                |pipeline| pipeline.graphics.iter().flat_map(|graphics| graphics.targets()).count(),
                |pipeline, index| match pipeline.graphics.get_or_insert_default() {
                    graphics if index < graphics.colours.len() => _ = graphics.colours.remove(index),
                    graphics => graphics.depth = None,
                },
            ),
            each(|pipeline| pipeline.bindings.len(), |pipeline, index| _ = pipeline.bindings.remove(index)),
        ];
        let all = fewer_commands.chain(parts.into_iter().flatten());
        all.filter(move |scene| scene != self && scene.subject_selection().is_some() && scene.check().is_ok())
    }

    /// Without the shader under test, and with another in its place: that one's words, and its scene.
    pub fn handed_to(&self, other: ShaderId) -> Option<(Vec<u32>, Scene)> {
        let (old, mut scene) = (self.subject()?, self.clone());
        let words = scene[other].words.take()?;
        scene[old].words = Some(Vec::new());
        scene.pipelines.iter_mut().for_each(|pipeline| pipeline.stages.retain(|stage| stage.shader != old));
        Some((words, scene.tidied())).filter(|(_, scene)| scene.subject_selection().is_some())
    }

    /// Without what nothing refers to. If there are no commands, the pipelines that have the shader under test stay.
    pub fn tidied(mut self) -> Scene {
        let (subject, is_run) = (self.subject(), !self.commands.is_empty());
        let pipelines = &self.pipelines;
        self.commands.retain(|command| command.pipeline().is_none_or(|id| !pipelines[id.0].stages.is_empty()));
        let has_subject = |pipeline: &Pipeline| pipeline.stages.iter().any(|stage| Some(stage.shader) == subject);
        let mut is_used = Vec::from_iter(pipelines.iter().map(|pipeline| !is_run && has_subject(pipeline)));
        self.commands.iter().filter_map(Command::pipeline).for_each(|id| is_used[id.0] = true);
        let places = compact(&mut self.pipelines, &is_used);
        for command in &mut self.commands {
            if let Command::Dispatch { pipeline, .. } | Command::Draw(super::Draw { pipeline, .. }) = command {
                *pipeline = PipelineId(places[pipeline.0]);
            }
        }

        let mut is_used = vec![false; self.shaders.len()];
        self.pipelines.iter().flat_map(|pipeline| &pipeline.stages).for_each(|stage| is_used[stage.shader.0] = true);
        let places = compact(&mut self.shaders, &is_used);
        let stages = self.pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.stages);
        stages.for_each(|stage| stage.shader = ShaderId(places[stage.shader.0]));

        let (mut is_used, mut reached) = (vec![false; self.resources.len()], Vec::new());
        self.visit_named_resources(|id| reached.push(*id));
        while let Some(id) = reached.pop() {
            if !std::mem::replace(&mut is_used[id.0], true) {
                reached.extend(self[id].pointers.iter().map(|pointer| pointer.to));
            }
        }
        let places = compact(&mut self.resources, &is_used);
        let renumber = |id: &mut ResourceId| *id = ResourceId(places[id.0]);
        self.visit_named_resources(renumber);
        self.resources.iter_mut().flat_map(|resource| &mut resource.pointers).for_each(|it| renumber(&mut it.to));
        self
    }

    /// Those that pipelines and commands name.
    fn visit_named_resources(&mut self, mut visit: impl FnMut(&mut ResourceId)) {
        for Pipeline { bindings, push_pointers, graphics, .. } in &mut self.pipelines {
            bindings.iter_mut().flat_map(|binding| &mut binding.resource).for_each(&mut visit);
            push_pointers.iter_mut().for_each(|pointer| visit(&mut pointer.to));
            if let Some(graphics) = graphics {
                graphics.colours.iter_mut().for_each(|colour| visit(&mut colour.resource));
                graphics.depth.iter_mut().for_each(|depth| visit(&mut depth.resource));
                graphics.attributes.iter_mut().for_each(|attribute| visit(&mut attribute.resource));
            }
        }
        for command in &mut self.commands {
            match command {
                Command::Dispatch { .. } => {}
                Command::Draw(draw) => draw.indices.iter_mut().for_each(&mut visit),
                Command::Clear { resource, .. } | Command::Write { resource, .. } => visit(resource),
                Command::Copy { from, to } => [from, to].into_iter().for_each(&mut visit),
            }
        }
    }
}

/// Keeps the items that are used, and gives the new place of each.
fn compact<T>(items: &mut Vec<T>, is_used: &[bool]) -> Vec<usize> {
    let mut uses = is_used.iter();
    items.retain(|_| uses.next() == Some(&true));
    is_used.iter().scan(0, |next, &is_used| Some(std::mem::replace(next, *next + usize::from(is_used)))).collect()
}
