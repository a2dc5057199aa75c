//! What the parser knows: whether text is a comment, which code it speaks of, and how a name is used.

use std::iter::successors;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::time::Instant;

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

use super::change::Markers;
use super::mention::is_word_part;
use super::{Flag, Kind, MAX_PARSED_BYTES, Unchecked};
use crate::{language, text};

const SLASHES: Markers = Markers { line: &["//"], block: &[("/*", "*/")] };
const PHP: Markers = Markers { line: &["//", "#"], ..SLASHES };
const PYTHON: Markers = Markers { line: &["#"], block: &[("\"\"\"", "\"\"\""), ("'''", "'''")] };
const RUBY: Markers = Markers { line: &["#"], block: &[("=begin", "=end")] };
const SHELL: Markers = Markers { line: &["#"], block: &[] };

/// Nodes that start where their first statement does.
const BARE_BLOCKS: [&str; 4] = ["block", "body_statement", "statement_list", "then"];
/// Finding a parent costs a descent from the root, so generated nesting must not be climbed to the top.
const MAX_ANCESTORS: usize = 40;
const MAX_BLOCK_LINES: usize = 300;

pub struct Grammar {
    language: Language,
    pub markers: Markers,
}

impl Grammar {
    pub fn of(path: &Path) -> Option<Self> {
        let is = |extension| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        let (language, markers) = match language::of(path)? {
            "rust" => (tree_sitter_rust::LANGUAGE, SLASHES),
            "typescript" if is("tsx") => (tree_sitter_typescript::LANGUAGE_TSX, SLASHES),
            "typescript" => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, SLASHES),
            "javascript" => (tree_sitter_javascript::LANGUAGE, SLASHES),
            "python" => (tree_sitter_python::LANGUAGE, PYTHON),
            "go" => (tree_sitter_go::LANGUAGE, SLASHES),
            "java" => (tree_sitter_java::LANGUAGE, SLASHES),
            // A header may be either, and the C++ grammar reads both.
            "c" if is("c") => (tree_sitter_c::LANGUAGE, SLASHES),
            "c" | "cpp" => (tree_sitter_cpp::LANGUAGE, SLASHES),
            "csharp" => (tree_sitter_c_sharp::LANGUAGE, SLASHES),
            "php" => (tree_sitter_php::LANGUAGE_PHP, PHP),
            "ruby" => (tree_sitter_ruby::LANGUAGE, RUBY),
            "shell" => (tree_sitter_bash::LANGUAGE, SHELL),
            _ => return None,
        };
        Some(Self { language: language.into(), markers })
    }
}

pub struct Syntax<'a> {
    pub text: &'a str,
    tree: Tree,
}

pub struct Comment {
    /// With the comments on the lines next to it.
    pub block: Range<usize>,
    /// The code that it speaks of.
    pub subject: Range<usize>,
    /// The function that it documents or stands in; failing that, its subject.
    pub scope: Range<usize>,
    pub is_among_statements: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Parameter,
    /// Of a function or a type.
    Definition,
    /// Declared or assigned.
    Variable,
    Reference,
    /// Inside a string.
    Text,
}

impl<'a> Syntax<'a> {
    pub fn parse(grammar: &Grammar, text: &'a str, deadline: Instant) -> Result<Self, Unchecked> {
        if text.len() > MAX_PARSED_BYTES {
            return Err(Unchecked::TooLarge);
        }
        let mut parser = Parser::new();
        parser.set_language(&grammar.language).expect("the grammars are built with this tree-sitter");
        let mut go_on =
            |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let options = ParseOptions::new().progress_callback(&mut go_on);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        Ok(Self { text, tree: parser.parse_with_options(&mut read, None, Some(options)).ok_or(Unchecked::TooSlow)? })
    }

    /// `None` also where the code around it did not parse.
    pub fn comment_at(&self, offset: usize) -> Option<Comment> {
        let node = self.comment_node(offset)?;
        if ancestors(node).any(|node| node.is_error()) {
            return None;
        }
        let function = ancestors(node).find(is_function).map(|function| function.byte_range());
        let own = node.start_byte()..node.start_byte() + self.text[node.byte_range()].trim_end().len();
        if !is_comment(&node) {
            let owner = ancestors(node).find(|node| node.kind().ends_with("_definition"));
            let subject = owner.map_or(0..self.text.len(), |owner| owner.byte_range());
            return Some(Comment { block: own, scope: subject.clone(), subject, is_among_statements: false });
        }
        let lead = self.line_start(own.start)..own.start;
        if !self.text[lead.clone()].trim().is_empty() {
            let is_among_statements = function.is_some();
            return Some(Comment {
                block: own,
                scope: function.unwrap_or(lead.clone()),
                subject: lead,
                is_among_statements,
            });
        }
        let block = self.with_neighbours(own);
        let next = self.node_after(block.end);
        let declaration = next.filter(|next| function.is_none() || is_function(next)).map(|next| next.byte_range());
        let subject = declaration.clone().or_else(|| next.map(|next| self.paragraph(next))).unwrap_or(0..0);
        let is_among_statements = declaration.is_none() && next.is_some_and(|next| is_statement(&next));
        Some(Comment { block, scope: declaration.or(function).unwrap_or(0..0), subject, is_among_statements })
    }

    /// Each time that the word stands outside comments.
    pub fn uses(&self, word: &str, within: Range<usize>) -> impl Iterator<Item = Role> {
        let places = self.text[within.clone()].match_indices(word).map(move |(at, _)| within.start + at);
        let is_whole = |at: &usize| {
            !self.text[..*at].ends_with(is_word_part) && !self.text[at + word.len()..].starts_with(is_word_part)
        };
        places.filter(is_whole).filter(|at| self.comment_node(*at).is_none()).filter_map(|at| self.leaf(at)).map(role)
    }

    /// The name of what the comment documents.
    pub fn declared_name(&self, comment: &Comment) -> Option<&'a str> {
        let subject = self.tree.root_node().descendant_for_byte_range(comment.subject.start, comment.subject.end)?;
        let named = |node: Node| Some(&self.text[node.child_by_field_name("name")?.byte_range()]);
        let is_go = self.text[comment.subject.clone()].starts_with("func ") || subject.kind() == "type_declaration";
        named(subject).or_else(|| named(subject.named_child(0)?)).filter(|_| is_go)
    }

    /// Through `**kwargs` or `...args`, a parameter that left the signature is still accepted.
    pub fn takes_any_keyword(&self, comment: &Comment) -> bool {
        ["**kw", "...args", "arguments["].iter().any(|sign| self.text[comment.scope.clone()].contains(sign))
    }

    pub fn flag(&self, offset: usize, kind: Kind) -> Flag {
        let start = self.comment_node(offset).map_or(0, |node| node.start_byte()).max(self.line_start(offset));
        Flag {
            line: memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() + 1,
            kind,
            comment: text::line(self.text[start..].lines().next().unwrap_or_default(), 120),
        }
    }

    fn leaf(&self, offset: usize) -> Option<Node<'_>> {
        self.tree.root_node().descendant_for_byte_range(offset, offset + 1)
    }

    fn comment_node(&self, offset: usize) -> Option<Node<'_>> {
        ancestors(self.leaf(offset)?).take(3).filter(|node| is_comment(node) || is_docstring(node)).last()
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    fn skip_space(&self, offset: usize) -> usize {
        self.text.len() - self.text[offset..].trim_start().len()
    }

    fn with_neighbours(&self, own: Range<usize>) -> Range<usize> {
        let opening = |line: usize| {
            let first = Some(self.skip_space(line)).filter(|first| !self.text[line..*first].contains('\n'))?;
            self.comment_node(first).filter(is_comment)
        };
        let above =
            |start: &usize| Some(opening(self.line_start(self.line_start(*start).checked_sub(1)?))?.start_byte());
        let below = |end: &usize| {
            let next = opening(end + self.text[*end..].find('\n')? + 1)?;
            Some(self.text[..next.end_byte()].trim_end().len())
        };
        let start = successors(Some(own.start), above).take(MAX_BLOCK_LINES).last().unwrap_or(own.start);
        start..successors(Some(own.end), below).take(MAX_BLOCK_LINES).last().unwrap_or(own.end)
    }

    /// The statement or declaration that follows, past any attributes.
    fn node_after(&self, offset: usize) -> Option<Node<'_>> {
        let start = self.skip_space(offset);
        let is_part =
            |node: &Node| node.start_byte() == start && node.parent().is_some() && !BARE_BLOCKS.contains(&node.kind());
        let first = ancestors(self.leaf(start)?).take_while(is_part).last()?;
        let is_preamble = |node: &Node| is_comment(node) || ["attribute_item", "decorator"].contains(&node.kind());
        successors(Some(first), Node::next_named_sibling).take(MAX_BLOCK_LINES).find(|node| !is_preamble(node))
    }

    /// The statement and those after it, up to a blank line or a comment.
    fn paragraph(&self, first: Node) -> Range<usize> {
        let follows = |node: &Node<'_>, next: &Node<'_>| {
            !is_comment(next) && next.start_position().row <= node.end_position().row + 1
        };
        let statements = successors(Some(first), |node| node.next_named_sibling().filter(|next| follows(node, next)));
        first.start_byte()..statements.take(MAX_BLOCK_LINES).last().unwrap_or(first).end_byte()
    }
}

fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(Some(node), Node::parent).take(MAX_ANCESTORS)
}

fn is_comment(node: &Node) -> bool {
    node.kind().ends_with("comment")
}

/// A Python string that is a statement by itself.
fn is_docstring(node: &Node) -> bool {
    node.kind() == "string"
        && node.child(0).is_some_and(|first| first.kind() == "string_start")
        && node.parent().is_some_and(|parent| ["expression_statement", "block", "module"].contains(&parent.kind()))
}

fn is_function(node: &Node) -> bool {
    ["function", "method", "constructor"].iter().any(|word| node.kind().contains(word))
        && node.child_by_field_name("body").is_some()
}

/// Unlike a field of a literal, or an argument.
fn is_statement(node: &Node) -> bool {
    node.parent()
        .is_some_and(|parent| ["block", "statement", "body", "then"].iter().any(|it| parent.kind().contains(it)))
}

/// The grammars agree on these names closely enough for one rule to serve them all.
fn role(leaf: Node) -> Role {
    if ["string", "heredoc", "text"].iter().any(|word| leaf.kind().contains(word)) && leaf.is_named() {
        return Role::Text;
    }
    let is_wrapper = |node: &Node| {
        ["pointer_declarator", "reference_declarator", "variable_name", "mut_pattern"].contains(&node.kind())
    };
    let name = ancestors(leaf).skip(1).take_while(is_wrapper).last().unwrap_or(leaf);
    let Some(parent) = name.parent() else { return Role::Reference };
    let is = |fields: &[&str]| fields.iter().any(|field| parent.child_by_field_name(field) == Some(name));
    let is_in = |kinds: &[&str]| kinds.iter().any(|kind| parent.kind().contains(kind));
    let has_default = parent.kind() == "assignment_pattern" && is(&["left"]);
    if has_default || (is_in(&["parameter"]) && !is(&["type", "value", "default_value"])) {
        Role::Parameter
    } else if !is(&["name", "pattern", "declarator", "left"]) || is_in(&["binary", "invocation", "scoped", "import"]) {
        Role::Reference
    } else if is_in(&["function", "method", "class", "_item", "type_spec", "interface", "enum", "preproc"]) {
        Role::Definition
    } else if is_in(&["declar", "assignment", "_spec"]) {
        Role::Variable
    } else {
        Role::Reference
    }
}
