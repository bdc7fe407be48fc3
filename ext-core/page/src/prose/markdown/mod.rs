//! Markdown, and plain text as Markdown without its marks.

mod flow;

use super::{Event, Part, address};
use crate::{
    Tree,
    facts::flag,
    item::heading_level,
    mask, role,
    table::{self, Table, field_text},
};

/// `page` is the page's own address: a link to a place in it is written as text.
pub fn markdown(tree: &Tree, part: Part, page: &str) -> String {
    Writer { marks: true, page: page.split('#').next().unwrap_or_default(), ..Writer::default() }.write(tree, part)
}

pub fn plain(tree: &Tree, part: Part) -> String {
    Writer::default().write(tree, part)
}

/// What to do on leaving an element.
#[derive(Default)]
struct Open {
    /// How many bytes it added to the opening marks, and its closing mark.
    marks: (usize, String),
    margin: usize,
    breaks: usize,
    is_inline: bool,
    is_code: bool,
    /// For a list, the next number; for a table, the rows so far.
    count: Option<usize>,
}

#[derive(Default)]
struct Writer<'a> {
    marks: bool,
    page: &'a str,
    out: String,
    /// What starts each line in a list or a quote.
    margin: String,
    /// Line breaks, a space and opening marks wait for text, so that empty elements leave nothing.
    breaks: usize,
    space: bool,
    bullet: String,
    opening: String,
    open: Vec<Open>,
    /// How many open elements keep their content on one line, and how many are code.
    inline: usize,
    code: usize,
    /// The places in `open` of the lists, and of the table being written as one.
    lists: Vec<usize>,
    table: Option<usize>,
    /// Nodes before this one have been written already.
    done: usize,
}

impl Writer<'_> {
    fn write(mut self, tree: &Tree, part: Part) -> String {
        for event in part.events(tree) {
            match event {
                Event::Enter(at) if tree.nodes[at].is_text() => {
                    if at >= self.done {
                        self.text(&tree.nodes[at].text, tree.nodes[at].has(flag::PRE));
                    }
                }
                Event::Enter(at) => {
                    let open = if at < self.done { Open::default() } else { self.enter(tree, at) };
                    self.part(open.breaks);
                    self.inline += usize::from(open.is_inline);
                    self.code += usize::from(open.is_code);
                    self.open.push(open);
                }
                Event::Leave(at) => self.leave(tree, at),
            }
        }
        self.out + "\n"
    }

    fn enter(&mut self, tree: &Tree, at: usize) -> Open {
        let node = &tree.nodes[at];
        let mut open = Open { breaks: usize::from(node.has(flag::BLOCK)), ..Open::default() };
        let in_table = self.table.is_some();
        match (node.tag, node.role) {
            (_, "heading") if self.inline == 0 => {
                open.marks = self.wrap(&format!("{} ", "#".repeat(heading_level(node))), "");
                (open.breaks, open.is_inline) = (2, true);
            }
            ("pre", _) if self.inline == 0 => self.code_block(tree, at),
            ("p" | "dl" | "figure", _) => open.breaks = 2,
            ("br", _) => self.part(1),
            ("hr", _) if self.marks => {
                self.part(2);
                self.put("---");
                open.breaks = 2;
            }
            ("blockquote", _) if self.marks => (open.breaks, open.margin) = (2, self.indent("> ")),
            (_, "list") => {
                self.part(2);
                open.count = (node.tag == "ol").then(|| node.numbers("start").next().unwrap_or(1));
                self.lists.push(self.open.len());
            }
            ("li", _) | (_, "listitem") if self.inline == 0 => {
                self.part(1);
                let number = self.lists.last().and_then(|&list| self.open.get_mut(list)?.count.as_mut());
                let bullet = number.map_or("- ".to_owned(), |number| {
                    format!("{}. ", std::mem::replace(number, number.saturating_add(1)))
                });
                open.margin = self.indent(&" ".repeat(bullet.len()));
                self.bullet = bullet;
            }
            (_, role)
                if role::is_table(role)
                    && self.inline == 0
                    && table::is_data(tree, at)
                    && table::spans_rows(tree, at) =>
            {
                self.spanned_table(tree, at)
            }
            (_, role) if role::is_table(role) && self.inline == 0 && table::is_data(tree, at) => {
                (open.breaks, open.count, self.table) = (2, Some(0), Some(self.open.len()));
            }
            (_, "row") if in_table && self.inline == 0 => {
                self.part(1);
                self.put(if self.marks { "| " } else { "" });
                (open.breaks, open.is_inline) = (0, true);
            }
            (_, role) if role::is_cell(role) && in_table => open.breaks = 0,
            (_, "link") => {
                let elsewhere = |href: &&str| href.split_once('#').is_none_or(|(page, _)| page != self.page);
                if let Some(href) = address(node.get("href").filter(elsewhere)).filter(|_| self.marks && self.code == 0)
                {
                    self.part(open.breaks);
                    open.marks = self
                        .wrap("[", &format!("]({})", href.replace('(', "%28").replace(')', "%29").replace(' ', "%20")));
                    open.is_inline = true;
                }
            }
            ("code" | "kbd" | "samp", _)
                if !node.has(flag::BLOCK) && !tree.is(at, crate::tree::trait_bit::HOLDS_CONTROL) =>
            {
                open.marks = if tree.seen(at).contains('`') { self.wrap("`` ", " ``") } else { self.wrap("`", "`") };
                (open.is_code, open.is_inline) = (true, true);
            }
            ("strong" | "b", _) if !node.has(flag::BLOCK) => open.marks = self.wrap("**", "**"),
            ("em", _) if !node.has(flag::BLOCK) => open.marks = self.wrap("*", "*"),
            ("del" | "s", _) => open.marks = self.wrap("~~", "~~"),
            ("img", _) if self.marks => {
                if let Some(alt) = node.words("alt") {
                    let alt = self.escape(&crate::words::collapse(&mask::addresses(alt)));
                    self.put(&format!(
                        "![{alt}]({})",
                        address(node.get("src")).unwrap_or_default().replace(')', "%29")
                    ));
                }
            }
            (_, "frame") if node.end == at + 1 => {
                self.part(2);
                self.put("(a frame that is not readable)");
                open.breaks = 2;
            }
            ("button", _) => self.space = true,
            _ => {
                if let Some(value) = field_text(tree, at) {
                    self.space = true;
                    self.text(&value, true);
                    self.space = true;
                }
            }
        }
        open
    }

    /// Markdown has no cell that spans rows, so its text is repeated, without marks.
    fn spanned_table(&mut self, tree: &Tree, at: usize) {
        self.part(2);
        for (count, row) in Table::new(tree, at).rows.iter().enumerate() {
            let cells: Vec<_> =
                row.iter().map(|cell| self.escape(cell).replace('|', "\\|").replace('\n', " ")).collect();
            self.put(&if self.marks { format!("| {} |", cells.join(" | ")) } else { row.join("\t") });
            self.part(1);
            if count == 0 {
                self.rule(row.len());
            }
        }
        self.part(2);
        self.done = tree.nodes[at].end;
    }

    /// The line under a table's first row.
    fn rule(&mut self, columns: usize) {
        if self.marks {
            self.put(&format!("|{}", " --- |".repeat(columns)));
            self.part(1);
        }
    }

    fn code_block(&mut self, tree: &Tree, at: usize) {
        let nodes = &tree.nodes[tree.span(at)];
        let mut code = String::new();
        for node in nodes {
            if node.tag == "br" || (node.has(flag::BLOCK) && !code.ends_with('\n')) {
                code.push('\n');
            } else if node.is_seen() {
                code += &node.text;
            }
        }
        let classes = nodes.iter().take(3).filter_map(|node| node.get("class")).flat_map(str::split_ascii_whitespace);
        let language = classes
            .filter_map(|class| class.strip_prefix("language-"))
            .find(|name| name.chars().all(char::is_alphanumeric));
        let fence = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let code = code.trim_matches('\n');
        let (first, last) = (fence.clone() + language.unwrap_or_default(), fence);
        let marks = self.marks;
        self.part(2);
        for line in marks.then_some(&*first).into_iter().chain(code.lines()).chain(marks.then_some(&*last)) {
            self.put(line);
            self.breaks = 1;
        }
        self.part(2);
        self.done = tree.nodes[at].end;
    }

    fn leave(&mut self, tree: &Tree, at: usize) {
        let Some(Open { marks: (opening, closing), margin, breaks, is_inline, is_code, .. }) = self.open.pop() else {
            return;
        };
        let node = &tree.nodes[at];
        if self.opening.len() >= opening && opening > 0 {
            self.opening.truncate(self.opening.len() - opening);
        } else {
            self.out += &closing;
        }
        self.inline -= usize::from(is_inline);
        self.code -= usize::from(is_code);
        self.margin.truncate(self.margin.len() - margin);
        if margin > 0 {
            self.bullet.clear();
        }
        if self.lists.pop_if(|list| *list == self.open.len()).is_some() {
            self.part(2);
        }
        self.table.take_if(|table| *table == self.open.len());
        let columns = |cell: usize| tree.nodes[cell].numbers("colspan").next().unwrap_or(1usize).clamp(1, 50);
        if let Some(table) = self.table {
            if role::is_cell(node.role) {
                self.out.truncate(self.out.trim_end_matches(' ').len());
                self.out += &if self.marks { " |" } else { "\t" }.repeat(columns(at));
                self.space = self.marks;
            } else if node.role == "row" && is_inline {
                self.out.truncate(self.out.trim_end_matches('\t').len());
                self.part(1);
                if self.open[table].count.replace(1) == Some(0) {
                    self.rule(table::cells(tree, at).into_iter().map(columns).sum());
                }
            }
        }
        self.space |= node.tag == "button";
        self.part(breaks);
    }
}
