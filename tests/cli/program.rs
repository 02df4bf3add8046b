//! The commands that belong to the program, and not to a model.

use crate::desk::Desk;

#[test]
fn every_shell_gets_the_commands_and_their_options() {
    let desk = Desk::new();
    for shell in ["bash", "elvish", "fish", "PowerShell", "zsh"] {
        let script = desk.run(&format!("completions {shell}")).stdout;
        assert!(["generate", "studio", "style-seed"].iter().all(|word| script.contains(word)));
    }
    desk.refuses("completions csh", "invalid value 'csh'");
}

#[test]
fn the_studio_says_why_it_does_not_open() {
    let problem =
        if cfg!(feature = "studio") { "unknown class \"skyy\"" } else { "--features studio" };
    Desk::new().refuses("studio 'skyy above sea'", problem);
}

#[test]
#[cfg(all(feature = "studio", target_os = "linux"))]
fn the_studio_needs_a_screen() {
    let desk = Desk::new();
    let mut command = desk.command("studio");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    crate::desk::assert_refused(command, "cannot open a window");
}
