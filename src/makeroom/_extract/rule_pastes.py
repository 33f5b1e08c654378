"""Tells the user's own words from text that they only quoted or pasted.

The work is done on a mask: a copy of the message, of the same length, in which other people's words are blanked.
"""

from itertools import islice

from makeroom._extract.patterns import pattern

READ_AT_EACH_END = 10_000
"""Of a longer message only this many characters are read at each end: people write around a paste, not inside it."""

PASTED = "\x00"
QUOTED = "\x01"

# Where every branch of a pattern starts with a literal, the engine skips ahead to those characters.
_FENCED = r"(?s)(```+|~~~+|\"\"\"|\'\'\')(?:.[^`~\"']*+)*?(?:\1|\Z)"
# A program that sends a tool's output or retrieved text as a user message puts a label above it.
_LABEL = r"[ \t#*\[=-]{{0,8}}(?:[\w-]{{1,20}} ){{0,2}}?(?:{})(?: (?:of|from|for|is) [^\n:]{{1,60}}|[ #]*\d{{1,3}})?"
_LABEL_END = r"[*\]]{0,2}(?::|(?<=\])|[ =-]{0,8}\n)"
_TOOL_OUTPUT = (
    r"(?i)\s{0,8}(?![^\n:]{0,30}\b(?:expected|desired|example|your|my|the|some|more)\b)"
    + _LABEL.format(
        r"observation|(?:tool|function)[ _](?:response|result)"
        r"|(?<=\w )output|stdout|exit ?code|(?:output|result)(?= of|:\s*\n)"
    )
    + _LABEL_END
)
_RETRIEVED = (
    r"(?ims)^"
    + _LABEL.format(r"context(?: information)?|documents?|sources?|passages?|snippets?|search results?|knowledge")
    + r"\.?[*\]]{0,2}(?::[*]{0,2}[ \t]*\n|(?<=\])|[ =-]{0,8}\n)"
    + r".*?(?=^[ #*]{0,6}(?:user )?(?:question|query|request|task|user|q)\b[^\n:]{0,4}[:\n]|^[^\n]{1,300}\?\s*\Z|\Z)"
)
_OPENING_TAG = r"<([A-Za-z][\w:-]{0,40})(?:\s[^<>]{0,300})?>"
_INLINE = r"(?:\w |.[`'\"]).{1,100}"
_IN_SINGLE_QUOTES = r"(?<!\w.)(?=\w)(?:[^'‘’\n\x00]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)"
_QUOTATION = (
    r"\"[^\"\x00]{1,3000}\"|“[^“”\x00]{1,3000}”|„[^„“”\x00]{1,3000}[“”]|«[^«»\x00]{1,3000}»|「[^「」\x00]{1,3000}」"
    r"|『[^『』\x00]{1,3000}』|`[^`\n\x00]{1,300}`"
    rf"|'{_IN_SINGLE_QUOTES}|‘{_IN_SINGLE_QUOTES}"
)
_INCH_MARK = r"(?<=\d)\"(?= )"
_MACHINE_LINE = (
    r"\s*(?:>|\$ |//|/\*|# [a-z]|# ?(?:TODO|NOTE|FIXME)|\||[{}]|\[[{\"]|\"[^\"]{1,60}\":|@@|\+\+\+|Traceback|File \""
    r"|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|\[\d\d?:\d\d|\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|TRACE)\b"
    r"|(?:warning|error|hint|fatal)(?:\[\w+\])?:|npm (?:WARN|ERR)|[\w.]{1,60}(?:Error|Exception|Warning):"
    r"|[\w./-]{1,120}\.\w{1,4}:\d+|(?:Agent|Customer|Assistant|User|System|Speaker \d):)|(?: {4}|\t)\s*+(?![-*•\d])"
)
_MAIL_START = (
    r"(?i)\s*(?:(?:from|subject|de|von|betreff|objet|asunto|assunto|oggetto|от|тема|发件人|主题|差出人|件名) ?[:：]"
    r"|-{2,20} ?(?:forwarded|original) message|begin forwarded|on .{5,80} wrote:|dear (?!assistant|claude|ai\b)\w)"
)
_GREETING = r"\s*(?:Hi|Hello|Hey|Hola|Bonjour|Hallo|Olá|Ciao) (?:[A-Z][\w.]{0,20} ?|all|team|there){1,3},\s*$"
_SIGN_OFF = (
    r"(?i)\s*(?:(?:best|kind|warm|many) )?(?:regards|wishes|best|thanks|thank you|cheers|sincerely|yours \w+|saludos"
    r"|cordialement|(?:\w+ ){0,2}grüßen?|atenciosamente|с уважением)(?:,.{0,30}|[.!]?)\s*$"
)
_DIVIDER = r"\s*(?:[-=_*]{3,}\s*$|[-=\[]{1,9} ?(?:BEGIN|END|START)\b)"
_PROSE = (
    r"e-?mails?|mail|message|letter|memo|note from|text|article|document|doc|transcript|post|review|comment|ticket"
    r"|issue|policy|contract|clause|terms|readme|excerpt|passage|paragraph|draft|notice|page|thread|chat|prompt|manual"
    r"|wrote|writes|said|says|reads|sent(?: me| us)?|replied|got|received|pasted|translate|proofread|summari[sz]e"
    r"|rewrite"
    r"|correo|mensaje|texto?|texte|courriel|nachricht|mensagem|messaggio|testo|bericht|tekst|wiadomość|mejlet|pesan"
    r"|escribió|écrit|schrieb|scritto|escreveu|schreef|skrev|yazdı|письмо|сообщение|текст|лист|написала?|رسالة|الرسالة"
)
_MACHINE = r"logs?|errors?|output|traceback|trace|code|snippet|config|diff|warnings?|json|file|лог|ошибка"
_UNSPACED = r"邮件|郵件|原文|日志|消息|文章|通知|翻译|写道|メール|本文|ログ|메일|메시지|로그|ईमेल|संदेश"
_INTRODUCTION = rf"(?i)(?:\b(?:{_PROSE}|(?P<machine>{_MACHINE}))\b|{_UNSPACED})[^:：.!?。\n]{{0,45}}$"
_POINTS_AT_PASTE = (
    r"(?i)\b(?:here|this|these|below|following|attached|pasted?|pasting|forward\w*|from|wrote|said|says|reads|sent|got"
    r"|received|replied|translate|proofread|summari[sz]e|rewrite|aquí|este|voici|hier|ecco|segue|aqui|här|oto|ini"
    r"|escribió|écrit|schrieb)\b|[^\x00-\u036f\u2000-\u206f]|^\W*(?:\w+ ){0,2}\w+$"
)
_OWN_HEADING = (
    r"(?i)\b(?:i (?:\w+ )?(?:said|wrote|sent)|you said|(?:my|ground|house|some|few|one|two|new|a) (?:\w+ )?(?:rules?"
    r"|requests?|preferences?)|(?:every|each|any|all|your) \w+$|from now|going forward|always|never|when(?:ever)? you"
    r"|for (?:this|the rest of \w+) chat|(?:our|company|team|my) policy$)|以后|每[次条封]"
)
_BACK_TO_US = (
    r"(?i)\s*(?:anyway|so,|ok(?:ay)?\b|btw|by the way|my question|that's (?:it|the)|what (?:do|does|should)"
    r"|how (?:do|should))"
    r"|.{0,200}?\b(?:the above|summari[sz]e|translate|draft a|your (?:answers|replies)|(?:this|that|the) (?:e-?mail"
    r"|log))\b"
)
# A letter can give orders too, so only those about the talk itself show that the paste is over.
_ABOUT_OUR_CHAT = (
    r"(?i)\b(?:(?:ask|check with) me (?:first|before)|call me (?-i:[A-Z])"
    r"|(?:this|our) (?:chat|conversation)|(?:answers|replies|responses) (?:short|brief|in|under)|bullet points|emojis?"
    r"|jargon|(?:prices|amounts|times|dates) in|when(?:ever)? you (?:answer|reply|quote|explain|suggest))"
)
_REPORTING_VERB = (
    r"said|says(?! so)|wrote|told (?:me|us)|tells (?:me|us)|asked (?:me|us) to|states that|docs say|instructions say"
    r"|they say|people say|rules say|terms say|claims|according to|dijo|dice que|a dit|sagte|meinte|disse|ha detto"
    r"|zei|сказала?|powiedziała?|他们?说|她们?说|老板说"
)
_REPORTED = (
    r"(?i)(?<!\bI )(?<!\bwe )(?<!\byou )(?<!\bI've )(?<!\bI just )(?<!\bI already )(?<!\bthat )(?<!\bbeing )"
    rf"\b(?:{_REPORTING_VERB})\b|[他她]们?说|老板说"
)
_REPORT_END = r"[.!?。！？\n;]|,? (?:so|but|and I) |, (?:please|just)|所以"
_CONDITION = r"(?i)\b(?:if|when|whenever|unless|until|what|whatever|anything|everything)\b[^.!?,\n]*$"


def readable_part(text: str) -> str:
    """Return the text, or both ends of a huge one with a break between them that no sentence can span."""
    if len(text) <= 2 * READ_AT_EACH_END:
        return text
    head, tail = text[:READ_AT_EACH_END], text[-READ_AT_EACH_END:]
    # Half a sentence can say the opposite of the whole, so both cuts move to a boundary.
    head = head[: max(map(head.rfind, ("\n", ". ", "。"))) + 1]
    cuts = [found for found in map(tail.find, ("\n", ". ", "。")) if found >= 0]
    tail = tail[min(cuts) + 1 :] if cuts else tail
    fence = "```" if text.count("```", len(head), len(text) - len(tail)) % 2 else ""
    return f"{head}\n{PASTED}{fence}\n{tail}"


def is_tool_output(text: str) -> bool:
    """Whether a message is labelled as what a tool returned."""
    return pattern(_TOOL_OUTPUT).match(text) is not None


def mask(text: str) -> str:
    """Return `text` with pasted blocks replaced by PASTED and quotations by QUOTED, character for character."""
    if is_tool_output(text):
        return PASTED * len(text)
    if text.startswith('"') and text.find('"', 1) == len(text) - 1:  # Quotation marks around it all quote nobody.
        text = f" {text[1:-1]} "
    text = pattern(_RETRIEVED).sub(lambda found: PASTED * len(found[0]), text)
    masked = _mask_tagged(pattern(_FENCED).sub(lambda found: PASTED * len(found[0]), text))
    if masked.count('"') % 2:
        masked = pattern(_INCH_MARK).sub("″", masked)
    masked = pattern(_QUOTATION).sub(lambda found: QUOTED * len(found[0]), masked)
    return _mask_reported("\n".join(_mask_lines(masked.split("\n"))))


def find_unquoted(quote: str, text: str, masked: str) -> int:
    """Where `quote` occurs with words of the user's, without entering a paste or cutting a quotation; else -1."""
    start = text.find(quote)
    while start >= 0 and quote:
        around = f" {masked} "[start : start + len(quote) + 2]
        cuts_quotation = QUOTED * 2 in (around[:2], around[-2:])
        if not cuts_quotation and PASTED not in around[1:-1] and any(map(str.isalpha, around[1:-1])):
            return start
        start = text.find(quote, start + len(quote))
    return -1


def _mask_tagged(text: str) -> str:
    position = 0
    while found := pattern(_OPENING_TAG).search(text, position):
        position = found.end()
        closing = f"</{found[1]}>"
        if (end := text.find(closing, position)) >= 0:
            position = end + len(closing)
            # Inside a sentence, as in "Never use <b>bold</b> text", a short element is a quotation.
            inline = found.start() > 1 and pattern(_INLINE).fullmatch(text, found.start() - 2, position)
            text = text[: found.start()] + (QUOTED if inline else PASTED) * (position - found.start()) + text[position:]
    return text


def _mask_lines(lines: list[str]) -> list[str]:
    index = 0
    while index < len(lines):
        line, end = lines[index], index + 1
        if pattern(_MACHINE_LINE).match(line):
            kept = 0
        elif pattern(_MAIL_START).match(line) or _opens_letter(lines, index):
            kept, end = 0, _end_of_prose(lines, index + 1)
        elif introduction := _introduction(line):
            kept, is_machine = introduction
            end = _end_of_paste(lines, index, line[kept:].strip(), is_machine)
        else:
            kept = len(line)
        lines[index] = line[:kept].ljust(len(line), PASTED)
        lines[index + 1 : end] = [PASTED * len(pasted) for pasted in lines[index + 1 : end]]
        index = end
    return lines


def _opens_letter(lines: list[str], index: int) -> bool:
    """Users greet at the start of their message, and write nothing below their own signature."""
    if not pattern(_GREETING).match(lines[index]):
        return False
    return index > 1 or "".join(lines[_seek(lines, _seek(lines, index, _SIGN_OFF), r"\s*$") :]).strip() != ""


def _introduction(line: str) -> tuple[int, bool] | None:
    """Find a "here is the e-mail:"; return where the paste starts and whether a machine wrote it."""
    for colon in islice(pattern(r":(?<=\D:)(?!\S)|：").finditer(line), 8):
        lead = pattern(r"[.!?。] ").split(line[max(0, colon.start() - 120) : colon.start()])[-1].rstrip()
        found = pattern(_INTRODUCTION).search(lead)
        if not found or pattern(_OWN_HEADING).search(lead) or not pattern(_POINTS_AT_PASTE).search(lead):
            continue
        rest = line[colon.end() :].split(maxsplit=1)
        # A quotation marks its own end, and "this ticket: AB12" gives a value, not a document.
        if not rest or not (rest[0][0] in (QUOTED, PASTED) or any(map(str.isdigit, rest[0][:12]))):
            return colon.end(), found["machine"] is not None
    return None


def _end_of_paste(lines: list[str], index: int, rest_of_line: str, is_machine: bool) -> int:
    first = index if rest_of_line else _seek(lines, index + 1, r"\s*\S")
    if first == len(lines) or lines[first].lstrip()[0] in (PASTED, QUOTED, ">"):
        return index + 1
    if pattern(_DIVIDER).match(lines[first]):
        return min(len(lines), _seek(lines, first + 1, _DIVIDER) + 1)
    if is_machine or (rest_of_line and not rest_of_line.endswith(",")):
        return _seek(lines, first + 1, r"\s*$")
    return _end_of_prose(lines, first + 1)


def _end_of_prose(lines: list[str], start: int) -> int:
    """Pasted prose has paragraphs of its own, so it runs until something shows that the user is speaking again."""
    for index in range(start, len(lines)):
        if pattern(_DIVIDER).match(lines[index]):
            return index + 1
        if pattern(_SIGN_OFF).match(lines[index]):
            end = _seek(lines, index + 1, r"\s*$")
            if not any(line.startswith(("PS", "P.S")) for line in lines[end : end + 2]):
                return end
        if not lines[index - 1].strip() and _speaks_to_us(lines, index):
            return index
    return len(lines)


def _speaks_to_us(lines: list[str], index: int) -> bool:
    if pattern(_BACK_TO_US).match(lines[index]):
        return True
    is_closing_remark = len(lines) - index <= 2 and not "".join(lines[index + 1 :]).strip()
    return is_closing_remark and pattern(_ABOUT_OUR_CHAT).search(lines[index][:300]) is not None


def _seek(lines: list[str], start: int, source: str) -> int:
    return next((index for index in range(start, len(lines)) if pattern(source).match(lines[index])), len(lines))


def _mask_reported(text: str) -> str:
    if not pattern(_REPORTING_VERB).search(text.lower()):  # Much faster than the whole pattern.
        return text
    position = 0
    while verb := pattern(_REPORTED).search(text, position):
        position = verb.end()
        # "If the log says error, stop" reports nobody.
        if not pattern(_CONDITION).search(text[max(0, verb.start() - 60) : verb.start()]):
            stop = pattern(_REPORT_END).search(text, position)
            position = stop.start() if stop else len(text)
            text = text[: verb.end()] + QUOTED * (position - verb.end()) + text[position:]
    return text
