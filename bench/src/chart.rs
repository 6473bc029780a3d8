//! Charts as SVG. Each has a background of its own, which is light or dark as the reader prefers.

use crate::findings::Race;
use crate::summary::times;
use crate::units::Unit;

const WIDTH: f64 = 880.0;
const STYLE: &str = "\
text{font:13px system-ui,sans-serif;fill:#1f2328}.title{font-weight:600}.paper{fill:#fff}.grid{stroke:#d8dee4}\
.mark{stroke:#1f2328;stroke-width:2;fill:none}.c0{color:#0969da}.c1{color:#bc4c00}\
.line{stroke:currentColor;stroke-width:2;fill:none;stroke-linejoin:round}.dashed{stroke-dasharray:5 4}\
.solid{fill:currentColor}\
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.paper{fill:#0d1117}.grid{stroke:#30363d}.mark{stroke:#e6edf3}\
.c0{color:#4493f8}.c1{color:#f0883e}}";

pub struct Panel {
    pub title: &'static str,
    pub unit: Unit,
    pub is_logarithmic: bool,
    pub lines: Vec<Line>,
}

pub struct Line {
    /// Shown in the legend, unless it is empty.
    pub name: String,
    /// 0 is Anteroom's, and 1 a peer's.
    pub colour: usize,
    pub is_dashed: bool,
    pub points: Vec<(f64, f64)>,
}

/// Panels in two columns, all with the same meaning of x.
pub fn panels(x_title: &str, panels: &[Panel]) -> String {
    const HEIGHT: f64 = 290.0;
    let mut svg = Svg::default();
    for (place, panel) in panels.iter().enumerate() {
        let (x, y) = ((place % 2) as f64 * WIDTH / 2.0, (place / 2) as f64 * HEIGHT);
        let (left, right, top, bottom) = (x + 84.0, x + WIDTH / 2.0 - 24.0, y + 64.0, y + HEIGHT - 54.0);
        let points = || panel.lines.iter().flat_map(|line| line.points.iter().copied());
        let across = Axis::linear(points().map(|(x, _)| x), 1.0, (left, right));
        let values = points().map(|(_, y)| y);
        let up = match panel.unit {
            _ if panel.is_logarithmic => Axis::logarithmic(values, (bottom, top)),
            Unit::Bytes => Axis::linear(values, crate::units::MIB, (bottom, top)),
            _ => Axis::linear(values, 1.0, (bottom, top)),
        };
        svg.text(x + 16.0, y + 24.0, "start", "title", panel.title);
        for &tick in &up.ticks {
            svg.path("grid", [(left, up.at(tick)), (right, up.at(tick))]);
            let label = panel.unit.show(tick).replace(".00 ", " ").replace(".0 ", " ");
            svg.text(left - 8.0, up.at(tick) + 4.0, "end", "", if tick == 0.0 { "0" } else { &label });
        }
        for &tick in &across.ticks {
            svg.text(across.at(tick), bottom + 20.0, "middle", "", &format!("{}", tick as f32));
        }
        svg.text((left + right) / 2.0, bottom + 40.0, "middle", "", x_title);
        for (number, line) in panel.lines.iter().enumerate() {
            let class = format!("line c{}{}", line.colour, if line.is_dashed { " dashed" } else { "" });
            svg.path(&class, line.points.iter().map(|(x, y)| (across.at(*x), up.at(*y))));
            if !line.name.is_empty() {
                let start = left + number as f64 * 130.0;
                svg.path(&class, [(start, y + 43.0), (start + 23.0, y + 43.0)]);
                svg.text(start + 29.0, y + 47.0, "start", "", &line.name);
            }
        }
    }
    svg.finish(panels.len().div_ceil(2) as f64 * HEIGHT)
}

/// A bar for each race, from a draw to our lead.
pub fn leads<'a>(races: impl Iterator<Item = &'a Race>) -> String {
    const ROW: f64 = 36.0;
    const TOP: f64 = 62.0;
    let races: Vec<_> = races.collect();
    let marks = |race: &Race| race.target.into_iter().flat_map(|target| [target.floor, target.goal]);
    let values = races.iter().flat_map(|race| marks(race).chain([race.lead]));
    let across = Axis::logarithmic(values.chain([0.5, 2.0]), (450.0, WIDTH - 30.0));
    let (mut svg, bottom) = (Svg::default(), TOP + ROW * races.len() as f64);
    svg.text(16.0, 26.0, "start", "title", "Anteroom's lead: how many times better than the peer");
    for (x, name, mark) in [(660.0, "floor", Svg::floor as fn(&mut Svg, f64, f64)), (740.0, "goal", Svg::goal)] {
        mark(&mut svg, x, 22.0);
        svg.text(x + 12.0, 26.0, "start", "", name);
    }
    for &tick in &across.ticks {
        svg.path("grid", [(across.at(tick), TOP - 4.0), (across.at(tick), bottom)]);
        svg.text(across.at(tick), TOP - 10.0, "middle", "", &format!("{}x", tick as f32));
    }
    for (number, race) in races.iter().enumerate() {
        let y = TOP + ROW * (number as f64 + 0.5);
        svg.text(16.0, y - 3.0, "start", "title", &race.work);
        svg.text(16.0, y + 12.0, "start", "", &format!("beside {}", race.peer));
        svg.text(436.0, y + 4.0, "end", "title", &times(race.lead));
        let (draw, lead, colour) = (across.at(1.0), across.at(race.lead), usize::from(race.lead < 1.0));
        let (x, width, top) = (draw.min(lead), (lead - draw).abs().max(1.0), y - 7.0);
        svg.0 += &format!(r#"<rect class="solid c{colour}" x="{x:.1}" y="{top}" width="{width:.1}" height="14"/>"#);
        if let Some(target) = race.target {
            svg.floor(across.at(target.floor), y);
            svg.goal(across.at(target.goal), y);
        }
    }
    svg.finish(bottom + 12.0)
}

struct Axis {
    ticks: Vec<f64>,
    scale: fn(f64) -> f64,
    /// Where the first and the last tick are drawn.
    ends: (f64, f64),
}

impl Axis {
    /// From 0, in at most six steps that are round numbers of `unit`.
    fn linear(values: impl Iterator<Item = f64>, unit: f64, ends: (f64, f64)) -> Self {
        let most = values.fold(1e-9, f64::max) / unit;
        let power = 10_f64.powf((most / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0].map(|times| times * power).into_iter().find(|step| most / step <= 6.0);
        let step = step.unwrap_or(10.0 * power);
        let ticks = (0..=(most / step).ceil() as u32).map(|number| f64::from(number) * step * unit).collect();
        Self { ticks, scale: |value| value, ends }
    }

    /// Between powers of ten.
    fn logarithmic(values: impl Iterator<Item = f64>, ends: (f64, f64)) -> Self {
        let powers = values.map(|value| value.max(1e-9).log10());
        let (least, most) = powers.fold((f64::MAX, f64::MIN), |(least, most), at| (least.min(at), most.max(at)));
        let (first, last) = (least.floor() as i32, most.floor() as i32 + 1);
        Self { ticks: (first..=last).map(|power| 10_f64.powi(power)).collect(), scale: f64::log10, ends }
    }

    fn at(&self, value: f64) -> f64 {
        let [first, last] = [self.ticks[0], self.ticks[self.ticks.len() - 1]];
        let [first, last, value] = [first, last, value.max(first)].map(self.scale);
        self.ends.0 + (self.ends.1 - self.ends.0) * (value - first) / (last - first)
    }
}

#[derive(Default)]
struct Svg(String);

impl Svg {
    fn text(&mut self, x: f64, y: f64, anchor: &str, class: &str, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('`', "");
        self.0 +=
            &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" class=\"{class}\">{text}</text>\n");
    }

    fn path(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let points: Vec<_> = points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.0 += &format!("<polyline class=\"{class}\" points=\"{}\"/>\n", points.join(" "));
    }

    fn floor(&mut self, x: f64, y: f64) {
        self.path("mark", [(x, y - 11.0), (x, y + 11.0)]);
    }

    fn goal(&mut self, x: f64, y: f64) {
        self.0 += &format!("<circle class=\"mark\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"5\"/>\n");
    }

    fn finish(self, height: f64) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             viewBox=\"0 0 {WIDTH} {height}\">\n<style>{STYLE}</style>\n\
             <rect class=\"paper\" width=\"100%\" height=\"100%\" rx=\"6\"/>\n{}</svg>\n",
            self.0
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_round_ticks_around_its_values() {
        let linear = Axis::linear([3.0, 17.0].into_iter(), 1.0, (0.0, 100.0));
        assert_eq!((linear.at(5.0), linear.ticks), (25.0, vec![0.0, 5.0, 10.0, 15.0, 20.0]));
        let logarithmic = Axis::logarithmic([2.0, 30.0].into_iter(), (100.0, 0.0));
        assert_eq!((logarithmic.at(10.0), logarithmic.ticks), (50.0, vec![1.0, 10.0, 100.0]));
    }
}
