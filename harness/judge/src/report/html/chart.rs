//! A run's timeline, as SVG.

use minijinja::HtmlEscape;
use quorate_evidence::Nanos;

use super::series::{Lane, Line, SLOTS, Series};
use crate::report::printable;
use crate::span::{MILLISECOND, SECOND, Span, length};

const LEFT: usize = 160;
const SLOT: usize = 2;
const WIDTH: usize = SLOTS * SLOT;
const LANE: usize = 16;
/// About the width of a letter.
const LETTER: usize = 6;
const MAX_LANES: usize = 40;

struct Chart<'a> {
    series: &'a Series,
    svg: String,
    /// The top of the next row.
    y: usize,
}

/// `cluster` is left out of the nodes' names. `violation` is marked.
pub(super) fn chart(
    series: &Series,
    cluster: &str,
    excused: &[Span],
    violation: Option<(Nanos, &str)>,
) -> String {
    let mut chart = Chart { series, svg: String::new(), y: 36 };
    let prefix = format!("{cluster}-");
    chart.lanes("Faults", &series.faults, &prefix);
    chart.lanes("Members", &series.members, &prefix);
    chart.lanes("Operator", &series.operator, &prefix);
    let voters = [
        ("live", "live voters", &series.live_voters),
        ("floor", "majority of declared", &series.floor),
        ("raft", "majority of member list", &series.raft_quorum),
    ];
    chart.lines("Voters", &voters);
    chart.lines("Budget", &[("allowance", "disruptions allowed", &series.allowance)]);
    chart.lanes("Nodes", &series.nodes, &prefix);
    if let Some(rows) = &series.fallout {
        chart.lines("Nodes lost", &[("live", "not ready", &rows.not_ready)]);
        chart.lanes("Node controller", &rows.controller, &prefix);
        let pods = [
            ("live", "surviving", &rows.surviving),
            ("floor", "evicted", &rows.evicted),
            ("raft", "pending", &rows.pending),
        ];
        chart.lines("Pods", &pods);
        chart.lanes("The store", &rows.served, &prefix);
    }
    chart.clients();

    let (bottom, mut marks) = (chart.y, chart.axis());
    for window in excused.iter().filter(|window| window.from < series.span.to) {
        let (x, width) = (chart.x(window.from), chart.x(window.to) - chart.x(window.from));
        marks += &format!(
            r#"<rect class="excused" x="{x}" y="32" width="{width}" height="{}"><title>excused window</title></rect>"#,
            bottom - 32
        );
    }
    if let Some((at, check)) = violation {
        let x = chart.x(at);
        let anchor = if x > LEFT + WIDTH / 2 { "end" } else { "start" };
        chart.svg += &format!(
            r#"<g class="violation"><path d="M{x} 14V{bottom}"/><text x="{x}" y="10" text-anchor="{anchor}">first violation: {}</text></g>"#,
            escaped(check)
        );
    }
    let (width, height, svg) = (LEFT + WIDTH + 24, bottom + 4, chart.svg);
    format!(r#"<svg role="img" aria-label="Timeline" viewBox="0 0 {width} {height}">{marks}{svg}</svg>"#)
}

fn escaped(text: &str) -> String {
    HtmlEscape(&printable(text)).to_string()
}

impl Chart<'_> {
    fn x(&self, at: Nanos) -> usize {
        LEFT + (self.series.share(at) * WIDTH as f64) as usize
    }

    fn text(&mut self, class: &str, x: usize, y: usize, text: &str) {
        self.svg += &format!(r#"<text class="{class}" x="{x}" y="{y}">{}</text>"#, escaped(text));
    }

    fn heading(&mut self, title: &str) {
        self.y += 18;
        self.text("heading", 0, self.y - 4, title);
    }

    fn axis(&self) -> String {
        let span = self.series.span;
        let steps = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600].map(|count| count * SECOND);
        let step = steps.into_iter().find(|step| span.length() / step < 14).unwrap_or(span.length() / 12);
        let tick = |count: u64| {
            let (x, label) = (self.x(count * step), count * step / SECOND);
            format!(
                r#"<path class="grid" d="M{x} 32V{}"/><text class="tick" x="{x}" y="28">+{label}s</text>"#,
                self.y
            )
        };
        (span.from.div_ceil(step)..=span.to / step).map(tick).collect()
    }

    fn lanes(&mut self, title: &str, lanes: &[(String, Lane)], prefix: &str) {
        if lanes.is_empty() {
            return;
        }
        self.heading(title);
        for (name, lane) in lanes.iter().take(MAX_LANES) {
            let short = name.strip_prefix(prefix).unwrap_or(name);
            let skipped = short.chars().count().saturating_sub(LEFT / LETTER - 3);
            self.text("name", 10, self.y + 11, &short.chars().skip(skipped).collect::<String>());
            let mut x = LEFT;
            for run in lane.chunk_by(|a, b| a == b) {
                let width = run.len() * SLOT;
                if let Some((look, words)) = &run[0] {
                    let (class, y) = (format!("{look:?}").to_lowercase(), self.y);
                    let title = format!("<title>{}: {}</title>", escaped(name), escaped(words));
                    self.svg += &format!(
                        r#"<rect class="{class}" x="{x}" y="{y}" width="{width}" height="14">{title}</rect>"#
                    );
                    let words = words.replace(prefix, "");
                    if words.chars().count() * LETTER + 6 < width {
                        self.text("inside", x + 4, y + 11, &words);
                    }
                }
                x += width;
            }
            self.y += LANE;
        }
        if lanes.len() > MAX_LANES {
            self.text("name", 10, self.y + 11, &format!("and {} more", lanes.len() - MAX_LANES));
            self.y += LANE;
        }
    }

    /// Whole numbers over time, each with its class and name.
    fn lines(&mut self, title: &str, lines: &[(&str, &str, &Line)]) {
        self.heading(title);
        let values = lines.iter().flat_map(|(.., line)| line.iter().flatten());
        let Some(top) = values.max().map(|top| (*top).max(1)) else {
            self.text("name", LEFT, self.y - 4, "none");
            return;
        };
        let height = (top.min(9) as usize * 14).max(lines.len() * LANE);
        let bottom = self.y + height;
        let y = |value: u64| bottom - (value as f64 / top as f64 * height as f64) as usize;
        for value in (0..=top).step_by(top.div_ceil(9) as usize) {
            self.svg += &format!(r#"<path class="grid" d="M{LEFT} {}h{WIDTH}"/>"#, y(value));
            self.text("name", LEFT + WIDTH + 5, y(value) + 4, &value.to_string());
        }
        for (index, (class, name, line)) in lines.iter().enumerate() {
            let (mut path, mut x, mut drawing) =
                (format!("M0 {}h12", self.y + index * LANE + 7), LEFT, false);
            for run in line.chunk_by(|a, b| a == b) {
                if let Some(value) = run[0] {
                    path +=
                        &format!("{}{x} {}h{}", if drawing { 'L' } else { 'M' }, y(value), run.len() * SLOT);
                }
                (drawing, x) = (run[0].is_some(), x + run.len() * SLOT);
            }
            self.svg += &format!(r#"<path class="line {class}" d="{path}"/>"#);
            self.text("name", 16, self.y + index * LANE + 11, name);
        }
        self.y = bottom + 6;
    }

    fn clients(&mut self) {
        const TALL: usize = 60;
        const BAR: u32 = 24;
        self.heading("Clients");
        let (traffic, bottom) = (&self.series.traffic, self.y + TALL);
        // From 1 ms to 10 s, a fourth of the height for each power of ten.
        let rise = |time: Nanos| {
            ((time as f64 / MILLISECOND as f64).log10().clamp(0.05, 4.0) * TALL as f64 / 4.0).ceil() as usize
        };
        self.text("name", 10, self.y + 11, "slowest answer");
        for time in [10 * MILLISECOND, SECOND] {
            self.svg += &format!(r#"<path class="grid" d="M{LEFT} {}h{WIDTH}"/>"#, bottom - rise(time));
            self.text("name", LEFT - 38, bottom - rise(time) + 4, &length(time));
        }
        let base = bottom + 6 + BAR as usize;
        let mut paths = ["latency", "answered", "unknown", "refused"].map(|class| (class, String::new()));
        for (x, slot) in (LEFT..).step_by(SLOT).zip(traffic) {
            let total = (slot.ok + slot.unknown + slot.refused).max(1);
            let [unknown, refused] =
                [slot.unknown, slot.refused].map(|count| (count * BAR).div_ceil(total) as usize);
            let bars = [
                (bottom, if slot.ok > 0 { rise(slot.slowest) } else { 0 }),
                (base, if slot.ok > 0 { BAR as usize } else { 0 }),
                (base - refused, unknown),
                (base, refused),
            ];
            for ((_, path), (y, height)) in paths.iter_mut().zip(bars).filter(|(_, bar)| bar.1 > 0) {
                *path += &format!("M{x} {y}v-{height}h{SLOT}v{height}z");
            }
        }
        for (class, path) in paths {
            self.svg += &format!(r#"<path class="{class}" d="{path}"/>"#);
        }
        for (class, x, y) in [("answered", 10, base - 13), ("unknown", 10, base), ("refused", 84, base)] {
            self.svg += &format!(r#"<rect class="{class}" x="{x}" y="{}" width="8" height="8"/>"#, y - 8);
            self.text("name", x + 12, y, class);
        }
        self.y = base;
    }
}
