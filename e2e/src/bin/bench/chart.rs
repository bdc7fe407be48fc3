//! The comparison as an SVG: for each piece of work, our median beside the fastest peer's.

use crate::{measure::ms, report::Results};

const WIDTH: usize = 860;
const TOP: usize = 44;
const ROW_HEIGHT: usize = 38;
/// Where the bars start, and the length of each row's longer one.
const LEFT: usize = 340;
const LONGEST: f64 = 290.0;
const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#24292f}.ours{fill:#1a7f64}.peer{fill:#9aa4ae}\
@media(prefers-color-scheme:dark){text{fill:#d0d7de}.ours{fill:#3fb99a}.peer{fill:#636e7b}}";

fn bar(class: &str, y: usize, length: f64, label: &str) -> String {
    let (end, baseline) = (LEFT as f64 + length + 6.0, y + 11);
    format!(
        r#"<rect class="{class}" x="{LEFT}" y="{y}" width="{length:.1}" height="13" rx="2"/><text x="{end:.1}" y="{baseline}">{label}</text>"#
    )
}

pub fn draw(results: &Results) -> String {
    let mut lines =
        vec![r#"<text x="0" y="16">Median time; shorter is better. Each row has its own scale.</text>"#.to_owned()];
    let mut y = TOP;
    for row in results.rows() {
        let Some(theirs) = row.fastest_peer() else {
            continue;
        };
        let ours = row.ours.timing.median();
        let peer = row.peers.iter().find(|peer| peer.timing.median() == theirs);
        let scale = LONGEST / ours.max(theirs);
        lines.extend([
            format!(r#"<text x="0" y="{}">{}</text>"#, y + 18, row.title.replace('`', "")),
            bar("ours", y, ours * scale, &format!("{} ms, {}", ms(ours), row.ours.tool)),
            bar("peer", y + 15, theirs * scale, &format!("{} ms, {}", ms(theirs), peer.unwrap().tool)),
        ]);
        y += ROW_HEIGHT;
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {y}\" role=\"img\">\n\
         <title>Tablatch beside the fastest peer</title>\n<style>{STYLE}</style>\n{}\n</svg>\n",
        lines.join("\n")
    )
}
