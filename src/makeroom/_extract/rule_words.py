"""English word classes, as alternatives of a regular expression over lower-case text."""

_VERBS = (
    "prefer|favou?r|prioriti[sz]e|treat|assume|address me|refer|round|spell|quote|cite|number|label|flag|warn"
    "|mention|omit|exclude|leave out|limit|cap|express|default|mirror|lead|prefix|indent|capitali[sz]e|mask|redact"
    "|act|pretend|phrase|alert|notify|err|aim|ditch|spare|abbreviate|itemi[sz]e|target|go easy|ease up|tone|sign off"
    "|push back|challenge|tailor|greet|preserve|respect|restrict|confine|adopt|maintain|adhere|behave|factor|lean"
    "|dial|rule out|steer|stay clear|admit|own up|illustrate|justify|italici[sz]e|underline|anonymi[sz]e|hyphenate"
    "|minimi[sz]e|keep|use|stick|address|format|answer|reply|respond|speak|talk|be|stay|remain|sign|end|begin"
    "|include|leave|skip|put|state|document|announce|record|handle|type|communicate|explain|indicate|specify|clarify"
    "|follow|match|bold|highlight|word|present|display|report|ignore|ask|pin|scale|lose|hide|mark|tag|rank|sort"
    "|group|wrap|finish|recap|lay out|show|give|list|write|tell|say|repeat|read|confirm|double-check|verify|wait"
    "|hold|pause|remind|suggest|recommend|offer|provide|note|point|name|break|split|separate|describe|define|link|cc"
    "|bcc|measure|count|price|correct|walk|consider|think|bear|remember|route|escalate|contact|reach|swap|substitute"
    "|focus|loop|pitch|translate|convert|pick|choose|go|take|work|store|log|let|call|refund|charge|seat|compare"
    "|spread|space|frame|shorten|simplify|credit|acknowledge|trust|guess|batch|quiz|allow|drop|cut|send|bill|ship"
    "|make|start|close|open|add|check|run|get|set|summari[sz]e|attach|copy|save|commit|push|test|calculate|forget"
    "|pay|book|text|email|ping|switch|replace|print|return|output|back|stop|do|apply|place|filter|look|search|plan"
    "|schedule|play|order|bump|exchange|modify|enable|disable|merge|refactor|implement|extract|continue|turn|cancel"
    "|fix|change|update|upgrade|downgrade|remove|delete|find|create|move|transfer|proceed|process|restart|install"
    "|deploy|rename|try|retry|help|build|draft|generate|revert|rewrite|review|see|scrap"
)
VERB = f"(?:{_VERBS})"
# What a customer or a developer asks to have done once.
DEAL_VERBS = (
    "cancel|return|exchange|modify|change|upgrade|downgrade|book|rebook|reserve|order|buy|purchase|swap|switch"
    "|transfer|generate|fix|bump|remove|delete|revert|refactor|rename|install|restart|replace|move|add|update|create"
    "|implement|enable|disable|extract|merge|drop|set|find|search|try(?! (?:not )?to)|retry|play|continue|split"
    "|process|apply|undo|build|refresh"
)
# These mend what exists, so even "fix typos" is a job.
MENDING_VERBS = "fix|update|bump|remove|delete|set|move|drop|build|install|change|add|find|enable|disable|refresh"
FUNCTION_WORD = (
    "i|i'[a-z]+|we|we'[a-z]+|you|you'[a-z]+|he|she|they|it|it's|that|that's|this|these|those|there|there's|here|here's"
    "|the|a|an|my|our|your|his|her|their|is|are|was|were|am|has|have|had|does|did|can|could|would|will|should|what|how"
    "|why|where|which|who|if|when|once|since|as|because|for|with|in|on|at|to|of|from|by|about|after|before|and|or|but"
    "|so|thanks?|sorry|yes|no|not|hi|hello|hey|all|both|maybe|however|whoa|well|enjoy|excuse|pardon|around|near|during"
    "|then|perhaps|meanwhile|preferably|even|only|multiple|several|which\\w+|whatever|good|great|hope|like|is|than|me"
    "|us|them|until|unless|while|any|some|nothing|everything|never|always|two|three"
)
STYLE = (
    # Layout and length
    r"bullets?|bulleted|markdown|headings|headers|bold|italics|tables|numbered|own line|\w+ lines|one-line\w*|on top"
    r"|at the (?:top|bottom|end|start)|up ?front|tl;?dr|in full|at a time|step[- ]by[- ]step|format(?! the)|style|words"
    r"|(?<!the )(?<!first )(?<!second )(?<!last )(?:sentences?|paragraphs?)|\w+est (?:to|first)|(?:a|de)scending"
    r"|chronological\w*|concise|brief(?:ly)?|terse|succinct|verbose|wordy|short(?:er)?|to the point"
    # Tone
    r"|tone|(?:in)?formal\w*|casual|polite\w*|friendly|professional|blunt|honest\w*|plain(?:ly)?|simpl[ey]|slowly"
    r"|gently"
    r"|clearly|sugar-?coat\w*|reading level|as (?:if|though) (?:i|you)"
    r"|(?<!seems )(?<!looks )(?<!'d )(?<!would )(?<!i )like (?:i'm|you're|you would|an? )\w*"
    # What to add or leave out
    r"|emojis?|emoticons?|small talk|chit-?chat|chatter|fluff|filler|preambles?|intros|pleasantries|formalities"
    r"|greetings|apolog\w+(?!,)|disclaimers?|caveats|jokes|swear\w*|boilerplate|sales talk|pitch|upsell\w*|lectures?"
    r"|hype|reasoning|commentary|sources|citations|hints?|your (?:work\w*|steps)|running (?:total|tally|list|count)"
    r"|private|confidential"
    # Wording; "quote_" stands for a quotation
    r"|jargon|acronyms|abbreviations?|slang|contractions|adverbs|numerals|exclamation|(?:em[- ])?dashes|commas?"
    r"|semicolons|spelling|(?:write|spell|written|spelled) out|(?:lower|upper|snake|camel|title|sentence"
    r"|kebab)[ _-]?case|caps|capitals|(?:active|passive) voice|(?:first|second|third)[- ]person|\w+ tense"
    r"|(?:use|say|write|word|term|with|as|not) quote_|quote_ (?:stuff|thing)|tabs|spaces|indentation|type hints"
    r"|docstrings|(?:first|last|full|sur|nick) ?names?|pronouns|sir|ma'am|language|english|spanish|french|german"
    r"|italian|portuguese|dutch|chinese|japanese|russian|british"
    # Units, money and time
    r"|units|metric|imperial|celsius|fahrenheit|kilo\w+|km|kg|(?<!my )miles|grams|ounces|cups|inches"
    r"|(?:centi)?met(?:er|re)s|lit(?:er|re)s|portions|servings|currency|euros|dollars|pounds|yen|francs|rupees|pesos"
    r"|eur|usd|gbp|cad|aud|chf|decimals?|digits|to the nearest|percentages|(?:24|12)[- ]?h\w*|am/pm|time ?zones?"
    r"|in \w+ time|utc|gmt|iso|yyyy|(?:local|military|central|mountain|my) time|pacific|eastern"
    r"|(?:day|month|year)[- ]first"
)
LEAD_IN = (
    r"(?:\W+|(?:please|pls|plz|kindly|also|and|but|so|then|just|oh|ok|okay|btw|fyi|ps|actually|now|hey|plus|simply"
    r"|generally|ideally|by the way|from now on|going forward|in (?:the )?future|next time|for now|again"
    r"|for what it's worth|for the record|lastly|finally|otherwise|do me a favou?r)\b)*+"
)
ASKING = (
    r"(?:(?:can|could|would|will) (?:you|u|we)(?: mind)?|(?:i|we)(?:'d| would)? (?:like|want|need|expect"
    r"|ask) (?:you to|that you)|let's|how about (?:we|you)|any chance you (?:could|can)|is it (?:ok|okay"
    r"|alright) if (?:we|you)|(?:remember|try(?! to (?:book|find|cancel))|be sure|make sure) (?:to|and)"
    r"|(?:do you )?mind(?= \w+ing)|(?:make sure|ensure)(?: that)? you|you(?:'ll)? (?:should|must|need to|have to"
    r"|are to)|do(?= (?:keep|use|tell|let|ask)))(?: (?:please|also|just|maybe|try to))* "
)
PLURAL = (
    r"(?!(?:this|his|its|is|was|has|does|yes|as|plus|thanks|always|perhaps|status|sounds|looks|details|directions|does"
    r"|goes|needs|works|sometimes|afterwards|towards|seems)\b)[a-z-]+[^\Wsu]s\b"
)
_MODIFIER = rf"(?!(?:{FUNCTION_WORD}|few|other|more|four|five|several)\b)[a-z-]+ "
KIND = rf"(?:{_MODIFIER}){{0,2}}{PLURAL}"
EVERY = (
    r"(?:every|each|any(?! (?:other|way|chance|help|possib|avail|\w+ (?:needed|for)))|anything(?! else)|everything"
    r"|anyone|everyone|nothing|nobody|whatever)"
)
