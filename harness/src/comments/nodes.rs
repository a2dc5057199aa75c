//! What a node of a syntax tree is, in any of the grammars.

use std::iter::successors;

use tree_sitter::Node;

/// Finding a parent costs a descent from the root, so generated nesting must not be climbed to the top.
const MAX_ANCESTORS: usize = 40;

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

pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(Some(node), Node::parent).take(MAX_ANCESTORS)
}

pub fn is_comment(node: &Node) -> bool {
    node.kind().ends_with("comment")
}

/// A Python string that is a statement by itself.
pub fn is_docstring(node: &Node) -> bool {
    node.kind() == "string"
        && node.child(0).is_some_and(|first| first.kind() == "string_start")
        && node.parent().is_some_and(|parent| ["expression_statement", "block", "module"].contains(&parent.kind()))
}

pub fn is_function(node: &Node) -> bool {
    ["function", "method", "constructor", "lambda"].iter().any(|word| node.kind().contains(word))
        && node.child_by_field_name("body").is_some()
}

/// Unlike a field of a literal, or an argument.
pub fn is_statement(node: &Node) -> bool {
    node.parent()
        .is_some_and(|parent| ["block", "statement", "body", "then"].iter().any(|it| parent.kind().contains(it)))
}

/// The grammars agree on these names closely enough for one rule to serve them all.
pub fn role(leaf: Node) -> Role {
    if ["string", "heredoc", "text"].iter().any(|word| leaf.kind().contains(word)) && leaf.is_named() {
        return Role::Text;
    }
    let is_wrapper = |node: &Node| {
        ["pointer_declarator", "reference_declarator", "variable_name", "mut_pattern", "rest_pattern"]
            .contains(&node.kind())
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
