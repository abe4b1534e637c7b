//! The tree of components. It keeps every byte, so printing it gives the source back.

use crate::error::ReadError;
use crate::line::Line;

/// Real calendars nest three or four deep. The bound keeps recursion over the tree safe.
const MAX_DEPTH: usize = 16;

/// What stands between `BEGIN` and `END`, or with neither, the whole document.
#[derive(Clone, Debug, Default)]
pub(crate) struct Component<'a> {
    pub(crate) begin: Option<Line<'a>>,
    pub(crate) children: Vec<Node<'a>>,
    pub(crate) end: Option<Line<'a>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Node<'a> {
    Line(Line<'a>),
    Component(Box<Component<'a>>),
}

impl<'a> Node<'a> {
    pub(crate) fn line(&self) -> Option<&Line<'a>> {
        match self {
            Self::Line(line) => Some(line),
            Self::Component(_) => None,
        }
    }

    pub(crate) fn component(&self) -> Option<&Component<'a>> {
        match self {
            Self::Line(_) => None,
            Self::Component(component) => Some(component),
        }
    }
}

impl<'a> From<Component<'a>> for Node<'a> {
    fn from(component: Component<'a>) -> Self {
        Self::Component(Box::new(component))
    }
}

impl<'a> Component<'a> {
    /// Reads a whole document. An `END` closes what it names, and all that is open inside that.
    pub(crate) fn parse(source: &'a [u8]) -> Result<Self, ReadError> {
        let mut outer = Vec::new();
        let mut current = Self::default();
        for line in Line::split(source) {
            let closes = |open: &Self| open.is(line.value().trim());
            if line.is("BEGIN") {
                if outer.len() == MAX_DEPTH {
                    return Err(ReadError::TooDeep);
                }
                outer.push(std::mem::take(&mut current));
                current.begin = Some(line);
            } else if line.is("END") && (closes(&current) || outer.iter().any(closes)) {
                while !closes(&current) {
                    current.leave(&mut outer);
                }
                current.end = Some(line);
                current.leave(&mut outer);
            } else {
                current.children.push(Node::Line(line));
            }
        }
        while !outer.is_empty() {
            current.leave(&mut outer);
        }
        Ok(current)
    }

    /// Becomes the enclosing component, with the present one as its last child.
    fn leave(&mut self, outer: &mut Vec<Self>) {
        let inner = std::mem::replace(self, outer.pop().unwrap_or_default());
        self.children.push(inner.into());
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.visit_lines(&mut |line| bytes.extend_from_slice(line.raw()));
        bytes
    }

    /// Visits every line at every depth, in order.
    pub(crate) fn visit_lines(&self, visit: &mut impl FnMut(&Line<'a>)) {
        self.begin.iter().for_each(&mut *visit);
        for child in &self.children {
            match child {
                Node::Line(line) => visit(line),
                Node::Component(component) => component.visit_lines(visit),
            }
        }
        self.end.iter().for_each(visit);
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.begin.as_ref().is_some_and(|line| line.has_value(name))
    }

    /// Whether this and everything in it has its `END`.
    pub(crate) fn is_closed(&self) -> bool {
        let mut inner = self.children.iter().filter_map(Node::component);
        self.begin.is_some() == self.end.is_some() && inner.all(Self::is_closed)
    }

    pub(crate) fn lines(&self, name: &'static str) -> impl Iterator<Item = &Line<'a>> {
        let lines = self.children.iter().filter_map(Node::line);
        lines.filter(move |line| line.is(name))
    }

    pub(crate) fn line(&self, name: &'static str) -> Option<&Line<'a>> {
        self.lines(name).next()
    }

    /// A property's text, unless it is missing or empty.
    pub(crate) fn text(&self, name: &'static str) -> Option<String> {
        let text = self.line(name)?.text_value();
        (!text.is_empty()).then_some(text)
    }

    pub(crate) fn has_value(&self, name: &'static str, word: &str) -> bool {
        self.line(name).is_some_and(|line| line.has_value(word))
    }

    pub(crate) fn components(&self, name: &'static str) -> impl Iterator<Item = &Self> {
        let components = self.children.iter().filter_map(Node::component);
        components.filter(move |component| component.is(name))
    }
}

/// Changes. Each leaves all other children as they are.
impl<'a> Component<'a> {
    pub(crate) fn new(name: &str, lines: impl IntoIterator<Item = Line<'a>>) -> Self {
        Self {
            begin: Some(Line::new("BEGIN", name)),
            children: lines.into_iter().map(Node::Line).collect(),
            end: Some(Line::new("END", name)),
        }
    }

    /// Where its inner components begin.
    pub(crate) fn first_inner(&self) -> usize {
        self.children.iter().map_while(Node::line).count()
    }

    /// Adds a line before any inner component, as the grammar asks.
    pub(crate) fn add(&mut self, line: Line<'a>) {
        self.children.insert(self.first_inner(), Node::Line(line));
    }

    /// Makes `line` the only one of its name, in the place of the first.
    pub(crate) fn set(&mut self, name: &str, line: Line<'a>) {
        let mut unplaced = Some(line);
        self.replace(name, |_| unplaced.take());
        unplaced.into_iter().for_each(|line| self.add(line));
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.replace(name, |_| None);
    }

    /// Replaces each line of a name with any number of lines.
    pub(crate) fn replace<Lines: IntoIterator<Item = Line<'a>>>(
        &mut self,
        name: &str,
        mut with: impl FnMut(Line<'a>) -> Lines,
    ) {
        for child in std::mem::take(&mut self.children) {
            match child {
                Node::Line(line) if line.is(name) => {
                    self.children.extend(with(line).into_iter().map(Node::Line))
                }
                other => self.children.push(other),
            }
        }
    }
}
