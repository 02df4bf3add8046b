//! Data sets as people have them, in files that the tests write.
#![cfg(feature = "train")]

mod cache;
mod coco;
mod fixture;
mod folders;
mod label_maps;
mod photos;
