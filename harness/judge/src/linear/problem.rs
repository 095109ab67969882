//! One key's steps, prepared for the search. Nothing here changes the verdict.

use quorate_evidence::Nanos;
use rustc_hash::{FxHashMap, FxHashSet};

use super::history::{ABSENT, Name, Need, Step};

/// Stands for every value that no step asks about, since nothing tells those apart.
const UNSEEN: Name = Name::MAX;

/// A step that certainly took effect.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sure {
    pub needs: Need,
    pub writes: Option<Name>,
    pub start: Nanos,
    pub end: Nanos,
    /// Whether it is a put that no step depends on for certain.
    pub may_go_unseen: bool,
}

/// Unanswered writes that differ only in their start, and so are best used oldest first.
#[derive(Debug)]
pub(super) struct Pool {
    /// `None` for puts.
    pub expect: Option<Name>,
    pub value: Name,
    /// In ascending order.
    pub starts: Vec<Nanos>,
    /// Whether its use must be remembered. A swap from a value that never returns cannot be used twice.
    pub counted: bool,
}

#[derive(Debug, Default)]
pub(super) struct Problem {
    /// In the order of their starts.
    pub steps: Vec<Sure>,
    pub pools: Vec<Pool>,
    /// The pools that write each value.
    pub writing: FxHashMap<Name, Vec<u32>>,
    /// The pools by what they expect.
    pub expecting: FxHashMap<Option<Name>, Vec<u32>>,
    /// For each value that never returns once it is replaced: the last step that needs it.
    pub needed_until: FxHashMap<Name, u32>,
}

impl Problem {
    pub fn new(steps: &[Step]) -> Self {
        let mut steps = steps.to_vec();
        steps.sort_by_key(|step| step.start);
        // How often each value may be stored, and by which step if that is once. The key begins absent.
        let mut writers: FxHashMap<Name, (usize, Option<usize>)> =
            FxHashMap::from_iter([(ABSENT, (1, None))]);
        let mut asked = FxHashSet::default();
        for (index, step) in steps.iter().enumerate() {
            if let Some(value) = step.writes {
                writers.entry(value).and_modify(|it| *it = (it.0 + 1, None)).or_insert((1, Some(index)));
            }
            if let Need::Is(value) | Need::Not(value) = step.needs {
                asked.insert(value);
            }
        }
        promote(&mut steps, |value| writers.get(&value)?.1);
        let once = |value: Name| writers.get(&value).is_none_or(|&(count, _)| count == 1);

        let mut problem = Self::default();
        let mut pools: FxHashMap<(Option<Name>, Name), u32> = FxHashMap::default();
        for Step { needs, writes, start, end, .. } in steps {
            let writes = writes.map(|value| if asked.contains(&value) { value } else { UNSEEN });
            let expect = needs.value();
            if let Some(end) = end {
                let last = problem.steps.len() as u32;
                problem.needed_until.extend(expect.filter(|&value| once(value)).map(|value| (value, last)));
                problem.steps.push(Sure { needs, writes, start, end, may_go_unseen: false });
            } else if let Some(value) = writes.filter(|&value| Some(value) != expect) {
                let pool = *pools.entry((expect, value)).or_insert_with(|| {
                    let pool = problem.pools.len() as u32;
                    let counted = !expect.is_some_and(once);
                    problem.pools.push(Pool { expect, value, starts: Vec::new(), counted });
                    problem.writing.entry(value).or_default().push(pool);
                    problem.expecting.entry(expect).or_default().push(pool);
                    pool
                });
                problem.pools[pool as usize].starts.push(start);
            }
        }
        for step in problem.steps.iter_mut().filter(|step| step.needs == Need::Any) {
            step.may_go_unseen = step.writes.is_some_and(|value| !problem.needed_until.contains_key(&value));
        }
        problem
    }
}

/// An unanswered write that alone can explain an answer took effect, and did so before that answer.
fn promote(steps: &mut [Step], sole_writer: impl Fn(Name) -> Option<usize>) {
    let mut answers: Vec<(Nanos, usize)> =
        steps.iter().enumerate().filter_map(|(index, step)| Some((step.end?, index))).collect();
    answers.sort_unstable();
    for (end, mut index) in answers {
        while let Need::Is(value) = steps[index].needs
            && let Some(write) = sole_writer(value).filter(|&write| steps[write].end.is_none())
        {
            steps[write].end = Some(end.max(steps[write].start));
            index = write;
        }
    }
}
