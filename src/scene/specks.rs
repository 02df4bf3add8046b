//! Stray pieces of objects.

use super::Layout;

/// A speck is smaller than this share of the layout,
const SHARE_OF_LAYOUT: f64 = 0.002;
/// and than this share of its object's largest piece, so a row of small windows stays.
const SHARE_OF_LARGEST: f64 = 0.25;

impl Layout {
    /// The layout with its specks, and any void, given to the nearest objects. An object never
    /// loses its largest piece.
    pub fn without_specks(&self) -> Self {
        let pieces = self.pieces();
        let mut largest = [0; 256];
        for piece in &pieces {
            let owner = usize::from(self.owners[piece[0] as usize]);
            largest[owner] = piece.len().max(largest[owner]);
        }
        let mut clean = self.clone();
        for piece in &pieces {
            let largest = largest[usize::from(self.owners[piece[0] as usize])] as f64;
            let least =
                (SHARE_OF_LAYOUT * self.owners.len() as f64).min(SHARE_OF_LARGEST * largest);
            if (piece.len() as f64) < least {
                piece.iter().for_each(|&at| clean.owners[at as usize] = 0);
            }
        }
        clean.fill_void()
    }

    /// The pixels of each 4-connected piece.
    pub(crate) fn pieces(&self) -> Vec<Vec<u32>> {
        let side = self.size.max(1);
        let mut seen = vec![false; self.owners.len()];
        let mut pieces = Vec::new();
        for (start, owner) in self.owners.iter().enumerate() {
            if std::mem::replace(&mut seen[start], true) {
                continue;
            }
            let (mut piece, mut visited) = (vec![start as u32], 0);
            while let Some(&at) = piece.get(visited) {
                let (at, x) = (at as usize, at as usize % side);
                let (left, right) = (at - usize::from(x > 0), at + usize::from(x + 1 < side));
                for next in [left, right, at.wrapping_sub(side), at + side] {
                    if self.owners.get(next) == Some(owner) && !seen[next] {
                        seen[next] = true;
                        piece.push(next as u32);
                    }
                }
                visited += 1;
            }
            pieces.push(piece);
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stray_pieces_go_and_small_objects_stay() {
        let mut clean = Layout::drawn(&[0, 1, 2], "11 22").resized(64);
        // Object 3 is two pieces of one pixel.
        (clean.owners[70], clean.owners[80]) = (3, 3);
        let mut specked = clean.clone();
        (specked.owners[200], specked.owners[4000], specked.owners[4001]) = (2, 1, 1);
        assert_eq!(specked.without_specks(), clean);
    }
}
