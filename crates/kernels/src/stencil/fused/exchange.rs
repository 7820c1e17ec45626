//! How a lane gets the cells that other lanes hold: by a shuffle, or from a shelf in workgroup memory.

use super::Team;
use super::flow::{Flow, Level};
use crate::element::Type;
use crate::order::distinct;
use crate::stencil::system::{System, X};
use crate::template::{Value, context, list};

/// One register of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    plane: usize,
    age: u32,
    /// Which of the lane's cells.
    part: u32,
}

/// A register of the lane that is this many `[down, right]` in the team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    held: Held,
    lanes: [i32; 2],
}

/// Levels that share one barrier, and what every lane lends them before it.
#[derive(Debug, Default)]
struct Round {
    first_level: usize,
    /// In order, each with its type, and its shelf among those of that type.
    lent: Vec<(Held, Type, u32)>,
}

impl Round {
    fn find(&self, held: Held) -> Result<usize, usize> {
        self.lent.binary_search_by_key(&held, |lent| lent.0)
    }
}

#[derive(Debug)]
pub(super) struct Exchange {
    team: Team,
    /// For each level, for each of a lane's cells, for each tap.
    cells: Vec<Vec<Vec<Cell>>>,
    rounds: Vec<Round>,
}

impl Exchange {
    /// Levels share a barrier while their shelves take at most `room` bytes for a lane.
    pub fn new(system: &System, flow: &Flow, team: Team, room: u32) -> Self {
        let cells = flow.levels.iter().map(|level| Self::cells(team, level)).collect();
        let mut exchange = Self { team, cells, rounds: Vec::new() };
        let element = |held: &Held| system.fields[flow.planes[held.plane].field].element;
        for level in 0..flow.levels.len() {
            let mut lent: Vec<_> = exchange.borrowed(level).filter(|cell| exchange.is_shelved(cell)).collect();
            lent.dedup_by_key(|cell| cell.held);
            let has_room = |round: &Round| {
                let all = round.lent.iter().map(|lent| &lent.0).chain(lent.iter().map(|cell| &cell.held));
                all.map(|held| element(held).register_bytes()).sum::<u32>() <= room
            };
            // A row that is computed after the barrier cannot be lent before it.
            let is_ready = |round: &Round| {
                lent.iter()
                    .all(|cell| cell.held.age > 0 || flow.planes[cell.held.plane].level < Some(round.first_level))
            };
            if !lent.is_empty() && !exchange.rounds.last().is_some_and(|round| is_ready(round) && has_room(round)) {
                exchange.rounds.push(Round { first_level: level, ..Round::default() });
            }
            for Cell { held, .. } in lent {
                let round = exchange.rounds.last_mut().expect("one was begun above");
                if let Err(place) = round.find(held) {
                    let shelf = round.lent.iter().filter(|(_, other, _)| *other == element(&held)).count() as u32;
                    round.lent.insert(place, (held, element(&held), shelf));
                }
            }
        }
        exchange
    }

    fn cells(team: Team, level: &Level) -> Vec<Vec<Cell>> {
        let [rows, columns] = team.cells.map(|cells| cells as i32);
        let window = |own: i32| {
            level.reads.iter().map(move |read| {
                let (row, column) = (own / columns + read.offset[team.across()], own % columns + read.offset[X]);
                let part = (row.rem_euclid(rows) * columns + column.rem_euclid(columns)) as u32;
                let lanes = [row.div_euclid(rows), column.div_euclid(columns)];
                Cell { held: Held { plane: read.plane, age: read.age, part }, lanes }
            })
        };
        (0..rows * columns).map(|own| window(own).collect()).collect()
    }

    /// The cells that a lane needs from others for `level`, in order and once each.
    fn borrowed(&self, level: usize) -> impl Iterator<Item = Cell> + use<> {
        distinct(self.cells[level].iter().flatten().filter(|cell| cell.lanes != [0, 0]).copied()).into_iter()
    }

    fn is_shelved(&self, cell: &Cell) -> bool {
        !self.team.shuffles || cell.lanes[0] != 0
    }

    /// How far the lender's number is from the borrower's.
    fn distance(&self, cell: &Cell) -> i32 {
        cell.lanes[0] * self.team.lanes[1] as i32 + cell.lanes[1]
    }

    /// How far the furthest lane that lends by a shelf is.
    pub fn furthest(&self) -> u32 {
        let shelved = self.cells.iter().flatten().flatten().filter(|cell| self.is_shelved(cell));
        shelved.map(|cell| self.distance(cell).unsigned_abs()).max().unwrap_or(0)
    }

    /// Every shelf that is used, by type and number. One may come more than once.
    pub fn shelves(&self) -> impl Iterator<Item = (Type, u32)> {
        self.rounds.iter().flat_map(|round| round.lent.iter().map(|&(_, element, shelf)| (element, shelf)))
    }

    /// A lane's shuffles and accesses to shelves in one turn.
    pub fn transfers(&self) -> u32 {
        let borrowed: usize = (0..self.cells.len()).map(|level| self.borrowed(level).count()).sum();
        (borrowed + self.shelves().count()) as u32
    }

    pub fn barriers(&self) -> u32 {
        self.rounds.len() as u32
    }

    /// What the template needs to gather the taps of `level`.
    pub fn context(&self, level: usize) -> Value {
        let held = |Held { plane, age, part }| context! { plane, age, part };
        let number = self.rounds.iter().rposition(|round| round.first_level <= level);
        let round = number.map(|number| &self.rounds[number]);
        let lends = round.filter(|round| round.first_level == level).into_iter().flat_map(|round| &round.lent);
        let borrowed: Vec<_> = self.borrowed(level).collect();
        let borrow = |cell: &Cell| {
            let shelf = round
                .filter(|_| self.is_shelved(cell))
                .map(|round| round.lent[round.find(cell.held).expect("it is lent")].2);
            context! { shelf, distance => self.distance(cell), ..held(cell.held) }
        };
        let tap = |cell: &Cell| context! { borrowed => borrowed.binary_search(cell).ok(), ..held(cell.held) };
        context! {
            round => number,
            lends => list(lends.map(|&(lent, _, shelf)| context! { shelf, ..held(lent) })),
            borrows => list(borrowed.iter().map(borrow)),
            windows => list(self.cells[level].iter().map(|taps| list(taps.iter().map(tap)))),
        }
    }
}
