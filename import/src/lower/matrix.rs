//! Small matrices, which are arrays of column vectors.

use wavesmith_ir::{Emit, Flags, Op, Value};

use super::{Class, Lowering, Operand, Parts, Shape, TypeId};
use crate::error::Result;

/// The most rows or columns.
const LARGEST: usize = 4;

/// Floats, column by column.
#[derive(Clone)]
struct Matrix {
    rows: usize,
    columns: usize,
    cells: Parts,
}

impl Matrix {
    fn at(&self, row: usize, column: usize) -> Value {
        self.cells[column * self.rows + row]
    }

    fn transposed(&self) -> Self {
        let cells = (0..self.cells.len()).map(|index| self.at(index / self.columns, index % self.columns)).collect();
        Self { rows: self.columns, columns: self.rows, cells }
    }

    fn without(&self, row: usize, column: usize) -> Self {
        let is_kept = |index: &usize| index % self.rows != row && index / self.rows != column;
        let cells = (0..self.cells.len()).filter(is_kept).map(|index| self.cells[index]).collect();
        Self { rows: self.rows - 1, columns: self.columns - 1, cells }
    }
}

impl Lowering {
    /// A vector is a column, or a row where the operand is marked as transposed. A scalar is a matrix of one cell.
    pub fn matrix_product(&mut self, factors: [(Operand, bool); 2], result: TypeId, flags: Flags) -> Result<Operand> {
        let [left, right] = factors
            .map(|(factor, turns)| self.matrix(factor).map(|matrix| if turns { matrix.transposed() } else { matrix }));
        let (left, right) = (left?, right?);
        if left.columns != right.rows || self.ty(left.cells[0]) != self.ty(right.cells[0]) {
            return Err(self.invalid("the operands of this product do not fit each other"));
        }
        let mut cells = Parts::new();
        for index in 0..left.rows * right.columns {
            let (row, column) = (index % left.rows, index / left.rows);
            let mut sum = self.apply_with(Op::FMul, flags, &[left.at(row, 0), right.at(0, column)]);
            for inner in 1..left.columns {
                let term = self.apply_with(Op::FMul, flags, &[left.at(row, inner), right.at(inner, column)]);
                sum = self.apply_with(Op::FAdd, flags, &[sum, term]);
            }
            cells.push(sum);
        }
        self.construct(result, &cells)
    }

    /// Multiplies each cell of a vector or matrix.
    pub fn scaled(&mut self, value: Operand, factor: Operand, flags: Flags) -> Result<Operand> {
        let cell = self.matrix(value)?.cells[0];
        self.check_type(factor.ty, TypeId::of(self.ty(cell)))?;
        Ok(self.map(value.ty, [value, factor], |this, values| this.apply_with(Op::FMul, flags, &values)))
    }

    pub fn transpose(&mut self, matrix: Operand, result: TypeId) -> Result<Operand> {
        let transposed = self.matrix(matrix)?.transposed();
        self.construct(result, &transposed.cells)
    }

    pub fn determinant(&mut self, matrix: Operand, flags: Flags) -> Result<Operand> {
        let matrix = self.square(matrix)?;
        let determinant = self.expand(&matrix, flags);
        Ok(Operand::scalar(self.ty(determinant), determinant))
    }

    pub fn inverse(&mut self, operand: Operand, flags: Flags) -> Result<Operand> {
        let matrix = self.square(operand)?;
        let (determinant, one) = (self.expand(&matrix, flags), self.float(self.ty(matrix.cells[0]), 1.0));
        let scale = self.apply_with(Op::FDiv, flags, &[one, determinant]);
        let mut index = 0;
        Ok(self.build(operand.ty, |this, _| {
            let cofactor = this.cofactor(&matrix, index / matrix.rows, index % matrix.rows, flags);
            index += 1;
            this.apply_with(Op::FMul, flags, &[cofactor, scale])
        }))
    }

    /// The determinant, along the first column.
    fn expand(&mut self, matrix: &Matrix, flags: Flags) -> Value {
        let mut sum = None;
        for row in (0..matrix.rows).filter(|_| matrix.rows > 1) {
            let cofactor = self.cofactor(matrix, row, 0, flags);
            let term = self.apply_with(Op::FMul, flags, &[matrix.at(row, 0), cofactor]);
            sum = Some(sum.map_or(term, |sum| self.apply_with(Op::FAdd, flags, &[sum, term])));
        }
        sum.unwrap_or(matrix.cells[0])
    }

    fn cofactor(&mut self, matrix: &Matrix, row: usize, column: usize, flags: Flags) -> Value {
        let minor = self.expand(&matrix.without(row, column), flags);
        if (row + column) % 2 == 1 { self.apply(Op::FNeg, &[minor]) } else { minor }
    }

    fn square(&self, operand: Operand) -> Result<Matrix> {
        let is_square = |matrix: &Matrix| matrix.rows == matrix.columns && (2..=LARGEST).contains(&matrix.rows);
        Some(self.matrix(operand)?).filter(is_square).ok_or_else(|| self.expected("a square matrix", operand.ty))
    }

    fn matrix(&self, operand: Operand) -> Result<Matrix> {
        let (column, columns) = match self.types[operand.ty].shape {
            Shape::Array { element, length } if (1..=LARGEST as u64).contains(&length) => (element, length as usize),
            _ => (operand.ty, 1),
        };
        self.lane_type(column, Class::Float)?;
        Ok(Matrix { rows: self.types[column].parts as usize, columns, cells: self.parts(operand).collect() })
    }
}
