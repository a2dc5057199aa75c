//! What the parser knows: whether text is a comment, which code it speaks of, and how a name is used.

use std::iter::successors;
use std::ops::{ControlFlow, Range};
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::grammar::Grammar;
use super::mention::is_word_part;
use super::nodes::{Role, ancestors, is_comment, is_docstring, is_function, is_statement, role};
use super::{Flag, Kind, MAX_PARSED_BYTES, Unchecked};
use crate::text;

/// Nodes that start where their first statement does.
const BARE_BLOCKS: [&str; 4] = ["block", "body_statement", "statement_list", "then"];
const MAX_BLOCK_LINES: usize = 300;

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
            let subject = owner.map_or(0..0, |owner| owner.byte_range());
            return Some(Comment { block: own, scope: subject.clone(), subject, is_among_statements: false });
        }
        let lead = self.line_start(own.start)..own.start;
        if !self.text[lead.clone()].trim().is_empty() {
            let is_among_statements = function.is_some() && !self.text[lead.clone()].trim_end().ends_with(',');
            return Some(Comment {
                block: own,
                scope: function.unwrap_or(lead.clone()),
                subject: lead,
                is_among_statements,
            });
        }
        let block = self.with_neighbours(own);
        let is_detached = self.text[block.end..self.skip_space(block.end)].matches('\n').count() > 1;
        let next = self.node_after(block.end).filter(|_| !is_detached);
        let declaration = next.filter(|next| function.is_none() || is_function(next)).map(|next| next.byte_range());
        let subject = declaration.clone().or_else(|| next.map(|next| self.paragraph(next))).unwrap_or(0..0);
        let is_among_statements = declaration.is_none() && next.is_some_and(|next| is_statement(&next));
        Some(Comment { block, scope: declaration.or(function).unwrap_or(0..0), subject, is_among_statements })
    }

    /// Each time that the word stands outside comments.
    pub fn uses(&self, word: &str, within: Range<usize>) -> impl Iterator<Item = Node<'_>> {
        let places = self.text[within.clone()].match_indices(word).map(move |(at, _)| within.start + at);
        let is_whole = |at: &usize| {
            !self.text[..*at].ends_with(is_word_part) && !self.text[at + word.len()..].starts_with(is_word_part)
        };
        places.filter(is_whole).filter(|at| self.comment_node(*at).is_none()).filter_map(|at| self.leaf(at))
    }

    /// Whether the comment's scope has the name in that role. Documentation cannot mean what a body keeps to itself,
    /// but a Python class documents its constructor.
    pub fn declares(&self, name: &str, wanted: Role, comment: &Comment) -> bool {
        let is_body = |node: Node| node.parent().is_some_and(|parent| parent.child_by_field_name("body") == Some(node));
        let is_constructor = |node: Node| self.text[node.byte_range()].starts_with("def __init__(");
        let is_visible = |leaf: Node| {
            !ancestors(leaf).take_while(|node| node.start_byte() > comment.scope.start).any(is_body)
                || match wanted {
                    Role::Parameter => ancestors(leaf).find(is_function).is_some_and(is_constructor),
                    _ => comment.subject != comment.scope,
                }
        };
        self.uses(name, comment.scope.clone()).any(|leaf| role(leaf) == wanted && is_visible(leaf))
    }

    /// The name of what the comment documents.
    pub fn declared_name(&self, comment: &Comment) -> Option<&'a str> {
        let subject = self.tree.root_node().descendant_for_byte_range(comment.subject.start, comment.subject.end)?;
        let named = |node: Node| Some(&self.text[node.child_by_field_name("name")?.byte_range()]);
        let is_go = self.text[comment.subject.clone()].starts_with("func ") || subject.kind() == "type_declaration";
        named(subject).or_else(|| named(subject.named_child(0)?)).filter(|_| is_go)
    }

    /// Through `**kwargs`, a pattern or a base class, a parameter that left the signature is still accepted.
    pub fn takes_unnamed_parameters(&self, comment: &Comment) -> bool {
        let code = &self.text[comment.scope.clone()];
        let is_destructured = code.split_once('(').is_some_and(|(_, parameters)| parameters.starts_with('{'));
        let is_inherited = code.starts_with("class ") && !code.contains("def __init__(");
        let reads_arguments = self.uses("arguments", comment.scope.clone()).any(|leaf| role(leaf) == Role::Reference);
        is_destructured || is_inherited || reads_arguments || code.contains("**kw") || code.contains("...args")
    }

    pub fn flag(&self, offset: usize, kind: Kind) -> Flag {
        let start = self.comment_node(offset).map_or(0, |node| node.start_byte()).max(self.line_start(offset));
        Flag {
            line: self.line_of(offset),
            kind,
            comment: text::line(self.text[start..].lines().next().unwrap_or_default(), 120),
        }
    }

    pub fn line_of(&self, offset: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() + 1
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
