//! The work that every tool is given.

use tablatch_e2e::{Browser, Page, Site, json};

use crate::{
    Options,
    measure::{Clock, Timing, expect, fresh_word, ms},
};

pub const HOST: &str = "bench.localhost";
pub const COUNTER: &str = "/bench/counter.html";
const TODO: &str = "/bench/node_modules/todomvc/examples/vanillajs/index.html";
/// The pages marked as held out are not to be looked at while tuning.
const PAGES: [(&str, &str); 5] = [
    ("book chapter", "/rust/book/ch08-01-vectors.html"),
    ("`Vec`", "/rust/std/vec/struct.Vec.html"),
    ("Cargo manifest (held out)", "/rust/cargo/reference/manifest.html"),
    ("`std` index (held out)", "/rust/std/index.html"),
    ("`String` (held out)", "/rust/std/string/struct.String.html"),
];

/// Each method returns all that the agent would read. With `look`, that must show the page's refs.
pub trait Tool {
    fn name(&self) -> &'static str;
    fn browser(&self) -> &Browser;
    fn ref_in(&self, line: &str) -> Option<String>;
    fn go(&mut self, url: &str, look: bool) -> String;
    fn snapshot(&mut self) -> String;
    /// `None` if the default snapshot is already the whole page.
    fn whole(&mut self) -> Option<String> {
        None
    }
    /// Clicks, and sees the result.
    fn click(&mut self, target: &str) -> String;
    /// Types into a field and presses Enter.
    fn enter(&mut self, target: &str, text: &str, look: bool) -> String;
    fn screenshot(&mut self) -> Vec<u8>;
    /// Gets the page's title with one shell command, if the tool has a command line.
    fn shell(&mut self) -> Option<String> {
        None
    }
}

/// One tool's timing on one row.
pub struct Cell {
    pub tool: &'static str,
    pub row: &'static str,
    pub page: &'static str,
    pub elements: u64,
    pub timing: Timing,
}

struct Bench<'a> {
    tool: &'a mut dyn Tool,
    site: &'a Site,
    options: &'a Options,
    cells: Vec<Cell>,
    elements: u64,
}

pub fn run(tool: &mut dyn Tool, site: &Site, options: &Options) -> Vec<Cell> {
    let mut bench = Bench { tool, site, options, cells: Vec::new(), elements: 0 };
    for (index, (name, path)) in PAGES.into_iter().enumerate() {
        bench.read(name, path);
        if index < 2 {
            bench.photograph(name, path);
        }
    }
    bench.click();
    bench.todo();
    bench.shell();
    bench.cells
}

/// Adds one round's cells to those of the earlier rounds.
pub fn pool(all: &mut Vec<Cell>, round: Vec<Cell>) {
    for cell in round {
        match all.iter_mut().find(|old| (old.tool, old.row, old.page) == (cell.tool, cell.row, cell.page)) {
            Some(old) => old.timing.add(cell.timing),
            None => all.push(cell),
        }
    }
}

/// The last ref on a line that names `role`.
fn last_ref(tool: &dyn Tool, seen: &str, role: &str) -> String {
    let mut lines = seen.lines().rev().filter(|line| line.contains(role));
    let found = lines.find_map(|line| tool.ref_in(line));
    found.unwrap_or_else(|| panic!("no {role} in:\n{seen:.1500}"))
}

impl Bench<'_> {
    /// Takes the tool to a page if one of `rows` is wanted there. Also returns what it saw.
    fn visit(&mut self, rows: &[&str], name: &str, path: &str, look: bool) -> Option<(Page, String)> {
        if !rows.iter().any(|row| self.options.wants(row)) || !name.contains(&self.options.page) {
            return None;
        }
        let seen = self.tool.go(&self.site.url(HOST, path), look);
        let page = self.tool.browser().page(path);
        page.wait_for("document.readyState === 'complete' && document.fonts.ready.then(() => true)");
        self.elements = page.eval("document.querySelectorAll('*').length").as_u64()?;
        Some((page, seen))
    }

    fn time(
        &mut self,
        row: &'static str,
        page: &'static str,
        mut run: impl FnMut(&mut dyn Tool, &mut Clock) -> String,
    ) {
        let timing = Timing::of(self.options.runs, |clock| run(self.tool, clock));
        let tool = self.tool.name();
        eprintln!("{tool}: {row}, {page}: {} ms", ms(timing.median()));
        if self.options.show {
            eprintln!("{:.3000}", timing.answer);
        }
        let elements = self.elements;
        self.cells.push(Cell { tool, row, page, elements, timing });
    }

    fn read(&mut self, name: &'static str, path: &str) {
        let Some((page, _)) = self.visit(&["snapshot", "whole"], name, path, false) else {
            return;
        };
        page.eval(
            "window.marks = [0, 1].map(() => document.createElement('p'));
            document.querySelector('main :is(h1, h2)').after(marks[0]); document.querySelector('main').append(marks[1])",
        );
        // The browser lays the change out before the clock starts.
        let change = || {
            let word = fresh_word();
            page.eval(&format!(
                "marks[0].textContent = 'top{word}'; marks[1].textContent = 'end{word}'; marks[1].offsetTop"
            ));
            [format!("top{word}"), format!("end{word}")]
        };
        let is_partial = self.options.wants("whole") && self.tool.whole().is_some();
        let mut is_whole = true;
        if self.options.wants("snapshot") || !is_partial {
            self.time("snapshot", name, |tool, clock| {
                let [top, end] = change();
                let seen = clock.time(|| tool.snapshot());
                expect(&seen, &top);
                is_whole &= seen.contains(&end);
                seen
            });
        }
        if is_partial {
            self.time("whole", name, |tool, clock| {
                let words = change();
                let seen = clock.time(|| tool.whole()).unwrap();
                words.iter().for_each(|word| expect(&seen, word));
                seen
            });
        } else if let Some(default) = self.cells.last().filter(|_| self.options.wants("whole")) {
            let mut timing = default.timing.clone();
            timing.failed |= !is_whole;
            self.cells.push(Cell { row: "whole", timing, ..*default });
        }
    }

    fn photograph(&mut self, name: &'static str, path: &str) {
        let Some((page, _)) = self.visit(&["screenshot"], name, path, false) else {
            return;
        };
        page.eval(
            "window.patch = document.body.appendChild(document.createElement('div'));
            patch.style = 'position: fixed; left: 0; top: 0; width: 20px; height: 20px; z-index: 9999'",
        );
        let mut red = 0_u8;
        self.time("screenshot", name, |tool, clock| {
            red = red.wrapping_add(37);
            page.eval(&format!("patch.style.background = 'rgb({red}, 0, 200)'"));
            let image = image::load_from_memory(&clock.time(|| tool.screenshot())).unwrap();
            assert_eq!(page.eval("innerHeight"), image.height());
            assert_eq!(image.to_rgb8().get_pixel(10, 10).0, [red, 0, 200]);
            String::new()
        });
    }

    fn click(&mut self) {
        let Some((page, seen)) = self.visit(&["click"], "one button", COUNTER, true) else {
            return;
        };
        let button = last_ref(self.tool, &seen, "button");
        self.time("click", "one button", |tool, clock| {
            let word = fresh_word();
            page.eval(&format!("window.word = '{word}'"));
            let seen = clock.time(|| tool.click(&button));
            expect(&seen, &format!("Pressed for {word}"));
            seen
        });
    }

    fn todo(&mut self) {
        let Some((page, _)) = self.visit(&["todo"], "TodoMVC", TODO, false) else {
            return;
        };
        let url = self.site.url(HOST, TODO);
        self.time("todo", "TodoMVC", |tool, clock| {
            page.eval("localStorage.clear()");
            let word = fresh_word();
            let items = ["Buy milk", "Walk the dog", &format!("Call {word}")];
            let seen = clock.time(|| {
                let mut seen = tool.go(&format!("{url}?{word}"), true);
                let field = last_ref(tool, &seen, "textbox");
                for (index, item) in items.iter().enumerate() {
                    seen += &format!("\n{}", tool.enter(&field, item, index == 2));
                }
                let checkbox = last_ref(tool, &seen, "checkbox");
                format!("{seen}\n{}", tool.click(&checkbox))
            });
            expect(&seen, &word);
            expect(&seen, "Clear completed");
            let stored = "JSON.parse(Object.values(localStorage)[0]).todos.map((it) => [it.title, it.completed])";
            assert_eq!(page.eval(stored), json!([[items[0], false], [items[1], false], [items[2], true]]));
            seen
        });
    }

    fn shell(&mut self) {
        let visited = self.visit(&["shell"], "read the title", COUNTER, false);
        let Some((page, _)) = visited.filter(|_| self.tool.shell().is_some()) else {
            return;
        };
        self.time("shell", "read the title", |tool, clock| {
            let word = fresh_word();
            page.eval(&format!("document.title = '{word}'"));
            let seen = clock.time(|| tool.shell()).unwrap();
            expect(&seen, &word);
            seen
        });
    }
}
