//! Looking at a screenshot's pixels.

use tablatch_e2e::Reply;

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

pub struct Image {
    pub size: (u32, u32),
    pixels: Vec<[u8; 3]>,
}

impl Image {
    #[track_caller]
    pub fn of(reply: &Reply) -> Self {
        assert_eq!(reply.data["mime"], "image/png", "{}", reply.text);
        let image = ::image::load_from_memory(&reply.bytes()).unwrap().to_rgb8();
        assert_eq!(reply.data["width"], image.width());
        assert!(image.width().max(image.height()) <= 2_000, "{}", reply.text);
        Self { size: image.dimensions(), pixels: image.pixels().map(|pixel| pixel.0).collect() }
    }

    /// How many pixels are close to a colour.
    pub fn count(&self, colour: [u8; 3]) -> usize {
        let is_close = |[r, g, b]: &&[u8; 3]| {
            r.abs_diff(colour[0]) < 60 && g.abs_diff(colour[1]) < 60 && b.abs_diff(colour[2]) < 60
        };
        self.pixels.iter().filter(is_close).count()
    }

    pub fn share(&self, colour: [u8; 3]) -> f64 {
        self.count(colour) as f64 / self.pixels.len() as f64
    }

    pub fn at(&self, x: u32, y: u32) -> [u8; 3] {
        self.pixels[(y * self.size.0 + x) as usize]
    }
}
