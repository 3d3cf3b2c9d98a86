"""What to do about a file that was imported in the wrong way: on a web page, and on the command line."""

NAME_THE_OWNER = "Upload it on that listener's own Import page."
OMIT_THE_OWNER = "An admin imports it with “Import a data set”."
_COMMAND_ADVICE = {NAME_THE_OWNER: "Say whose with --user NAME.", OMIT_THE_OWNER: "Import it without --user."}


def convert_advice_for_command(message: str) -> str:
    for page_advice, command_advice in _COMMAND_ADVICE.items():
        message = message.replace(page_advice, command_advice)
    return message
