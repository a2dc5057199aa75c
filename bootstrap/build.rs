fn main() {
    // `include_dir!` does not notice added files.
    println!("cargo::rerun-if-changed=../plugin");
}
