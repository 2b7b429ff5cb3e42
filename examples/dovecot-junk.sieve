# Runs when a user moves a message into the folder Junk, or out of it. See docs/recipes.md.
require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if environment :matches "imap.user" "*" {
    set "user" "${1}";
}

if environment :is "imap.mailbox" "Junk" {
    pipe :try :copy "bloomgate-junk" ["block", "${user}"];
} elsif not environment :is "imap.mailbox" ["Trash", "Deleted Items", "Deleted Messages"] {
    pipe :try :copy "bloomgate-junk" ["let-through", "${user}"];
}
