"""The cues of standing rules in languages of the Latin script, other than English.

Cues are separated by spaces. In a cue, `_` is a space and `*` is any word ending or beginning; the rest is a regular
expression.
"""

from typing import NamedTuple


class Language(NamedTuple):
    script: str
    common: str  # Frequent words, which tell apart the languages of the Latin script.
    directs: str  # Imperatives, duties and wishes.
    bans: str  # Prohibitions and other forms that mostly last by themselves.
    lasts: str  # Scope words, and the vocabulary of manner, address, units and consent.
    once: str  # Signs of one occasion, of a story or of a question.


LATIN = "[a-z]"

ENGLISH = (
    "the and you your my is are to of for with that this it it's please i i'm i'd don't be can have keep use not at on"
    " me no a an in as so do all just call we or if only"
    " one that's anything ask before about when from by any every never always them they should what two"
)
EVERYWHERE = "emoji* markdown utc celsius"

LATIN_LANGUAGES = {
    "Spanish": Language(
        LATIN,
        "me el la los las en de que por favor con sin mi mis un una no y es para siempre nunca nada usted al antes"
        " todo",
        "us[ae] utili[zc]* respond[ea]* respónde* contest* escrib[ea] escríbe* habl[ae] hábla* mant[eé]n* pon pong*"
        " d[ae]me dime consulta* dirígete diríjase ve envía* manda* muestra* muéstra* indica incluye pregúnta*"
        " pregunt[ae] avísa* confirm[ae] consúlta* redondea explica explíca* sé trát* deb[ea]* tienen?_que prefiero"
        " quiero necesit* requiere* por_favor van? solo puedes podrías cita añade",
        r"^(?:\w+,?_){0,2}no_(?:me_|lo_|le_)?(?:(?!ideas|extras|gracias|much)\w+as|uses|utilices|cambies|reserves"
        r"|toques|mandes|envíes|borres|menciones|llames|des|cobres|canceles|modifiques|preguntes|expliques|inventes"
        r"|ofrezcas|compres|hables) no_(?:use|haga|ponga|incluya) nada_de evit[ae] llámame llámeme llamarme"
        r" háblame_de_(?:tú|usted) tráte?ame tutéa* de_usted deja_de soy_(?:alérgic|vegan|vegetarian|celíac)*"
        r" no_puedo_comer ^sin ^nunca(?!_(?:me_)?(?:he|ha|lleg|recib))",
        "siempre nunca jamás a_partir_de_ahora de_ahora_en en_adelante cada cualquier* todas_las todos_los respuestas"
        " precios"
        " fechas horas importes mensajes euros dólares español inglés formal* breves? cort[ao]s viñetas métric* gramos"
        " tono"
        " antes_de primero sin_mi mi_(?:permiso|aprobación|visto|confirmación) cuando tecnicismos formato kilómetros"
        " unidades distancias grados decimales frases cualquier_cosa lenguaje sencill* idioma todo hora_local"
        " conmigo al_grano paso_a_paso pesos",
        "cancelar devolver necesito_saber llegó tuve est[ea] hoy mañana ayer fue gracias_por"
        " quiero_(?:reservar|cancelar|cambiar|saber) ^cuánto ^qué ^cómo ^dónde",
    ),
    "French": Language(
        LATIN,
        "le la les des de du en et je vous tu moi pas ne mes mon une un pour avec sans que toujours jamais merci est"
        " plaît",
        "utilise[zr]? répond* écri[sv]* parle[zr]? garde[zr]? met[st]* donne[zr]? affiche* indique* demande[zr]?"
        " prévien*"
        " préven* reste[zr]? sois soyez fais faites arrondi* explique* cite[zr]? ajoute* doi[tv]* faut préfère* veux"
        " aimerais merci_de adresse[zr]? évite* va allez plaît svp stp uniquement nécessite* peux-tu pourriez",
        r"(?<!je_)(?<!il_)(?<!ça_)^(?:\w+,?_)??(?<!je_)(?<!il_)(?<!ça_)n(?:e_|')[\w'_-]{2,25}_(?:pas|jamais|rien|plus"
        r"|aucune?)(?<!inquiétez_pas) inutile_de ^pas_d(?!e_(?:prob|souci|bagage))* évite[zr]? appel*-moi tutoie*"
        r" vouvo* tutoyer arrête*_de je_suis_(?:allergique|végé*) ^sans",
        "toujours jamais désormais dorénavant à_partir_de_maintenant à_l'avenir chaque tous_les toutes_les réponses"
        " prix dates"
        " heures montants messages euros dollars français anglais formel* bref brèves? courte?s? concis* puces"
        " métrique*"
        " grammes avant_d* d'abord mon_(?:accord|autorisation|feu) quand lorsque jargon format kilo* unités distances"
        " degrés décimales phrases langage simples? ton heure_locale tout"
        " droit_au_but francs avant_tout*",
        "annul* arrivé reçu cet cette ce(?!_soit) aujourd'hui demain hier était merci_pour ^quel* ^combien ^comment"
        " ^où",
    ),
    "German": Language(
        LATIN,
        "alles mein meine also über dich der die das den und ich du sie mir mich bitte nicht keine kein mit ohne auf"
        " für immer nie ist ein eine nur vor im",
        "bitte verwende* benutze* nutze* antworte* schreib* sprich halte* gib geben zeig* nenn* frag* bleib* sei runde*"
        " erklär* fass* sag* soll* muss müssen möchte will bevorzuge lieber nur brauch* kannst könnten angeben"
        " sprechen lass* geh(?:en|t) nimm",
        r"^(?:bitte_)?keine?n?_(?!problem|ahnung|sorge|versicherung)\w+ vermeide* (?:möchte|will)_(?:nie|keine)"
        r" verzichte* nenn*_(?:sie_)?mich duz* siez* hör_auf ^(?!ich|er|es|das|wir)\w+_(?:\w+_){0,2}(?:nie|niemals"
        r"|nichts|keine) ich_bin_(?:allergisch|vegan*|vegetar*) tabu mich_mit_(?:frau|herr|du|sie|vorn*)",
        "immer nie niemals stets ab_(?:jetzt|sofort) von_nun künftig in_zukunft grundsätzlich jede[mnrs]? alle[ns]?"
        " antworten"
        " *preise datum* uhrzeiten beträge euro dollar deutsch englisch förmlich sachlich höflich locker formell kurz"
        " knapp stichpunkt* metrisch*"
        " alles kilo* einheiten zeiten sätze* sprache einfach* fachbegriff* rücksprache gramm bevor vorher zuerst"
        " meine_(?:zustimmung|freigabe|erlaubnis) rückfrage wenn_du *format"
        " floskeln ohne_mich erstattungen franken",
        "stürzt rechnung *nummer stornier* funktioniert erhalten diese[nmrs]? gestiegen heute morgen gestern war habe"
        " danke_für immer_noch ^wie ^was ^wo ^wann",
    ),
    "Portuguese": Language(
        LATIN,
        "pode o os as em de que por favor com sem meu minha um uma não e é para sempre nunca você no na antes me",
        "us[ae] utiliz[ae] respond[ae] escrev[ae] fal[ae] mantenha mantém coloque mostr[ae] dê diga inclua pergunt[ae]"
        " avis[ae] confirm[ae] arredonde explique seja trate deve* precis* prefiro quero por_favor só apenas pode",
        r"^(?:\w+,?_){0,2}não_(?:me_)?(?:use|usar|faça|inclua|coloque|mande|envie|mude|altere|sugira|reserve|ofereça"
        r"|cobre|compre|chame|escreva|mexa) nada_de evit[ae] me_cham(?:[ae]|ar)_de cham[ae]-me trat[ae]-me pare_de"
        r" sou_(?:alérgic|vegan|vegetarian)* não_posso_comer ^sem(?!_problema) ^nunca",
        "sempre nunca de_agora_em a_partir_de_agora daqui_(?:em|pra|para) cada qualquer todas_as todos_os respostas"
        " preços"
        " datas horários valores euros reais dólares português inglês formal breves? curt[ao]s tópicos métric* gramas"
        " antes_de primeiro minha_(?:aprovação|autorização|permissão) quando formato quilômetros unidades frases"
        " linguagem simples tom tudo",
        "cancelar devolver trocar recebi est[ea] ess[ea] hoje amanhã ontem foi obrigad._p*"
        " quero_(?:reservar|cancelar|mudar|saber) ^qual ^quanto ^onde",
    ),
    "Italian": Language(
        LATIN,
        "il lo gli le i di che per favore con senza mio mia un una non e è sempre mai prima mi del in niente solo",
        "us[ai] utilizza rispond* scriv* parla* mantieni tieni metti mostra* dammi dimmi indica includi chiedi* avvis*"
        " conferma arrotonda spiega* sii dev[eo]* vanno preferisco voglio vorrei per_favore solo puoi richied*",
        r"^(?:\w+,?_){0,2}non_\w+(?:are|ere|ire|rmi) ^niente_(?!di)* evita chiamami mi_chiami dammi_del mi_dia_del"
        r" smetti* sono_(?:allergic|vegan|vegetarian|celiac)* non_posso_mangiare ^senza ^mai",
        "sempre mai d'ora_in da_ora in_futuro ogni qualsiasi tutti_i tutte_le risposte prezzi date orari importi euro"
        " dollari"
        " italiano inglese formale brev[ei] concis* elenchi metric* grammi prima mi[ao]_(?:consenso|approvazione"
        "|ok) se_ci_sono quando formato chilometri unità frasi linguaggio semplic* tono tutto",
        "annull* ricevut* di_buono quest[oa] oggi domani ieri era grazie_per vorrei_(?:prenotare|cambiare|sapere)"
        " ^quanto ^qual* ^dove",
    ),
    "Dutch": Language(
        LATIN,
        "aan de het een en ik je jij mij me geen niet met zonder voor altijd nooit graag alsjeblieft van op in mijn"
        " maar",
        "gebruik antwoord schrijf spreek houd? geef toon zet vermeld vraag blijf wees rond leg moet* wil liever graag"
        " alsjeblieft alstublieft aub alleen kun overleg",
        r"^(?:graag_)?geen_(?!probleem|idee)\w+ vermijd spreek_m[ei]*_aan noem_m[ei]* tutoye* stop_met ik_ben_"
        r"(?:allergisch|vega*|vegetar*)"
        r" ^(?!ik|hij|het|dat|we)\w+_(?:\w+_)?(?:nooit|niets|geen)",
        "altijd nooit voortaan vanaf_nu elke? ieder* alle antwoorden prijzen datums tijden bedragen euro* nederlands"
        " engels"
        " formeel informeel kort beknopt opsomming* metrisch* voordat eerst mijn_(?:toestemming|akkoord"
        "|goedkeuring) kilo* zinnen taal eenvoudig* alles",
        "ik_wil_mijn aangekomen deze dit vandaag morgen gisteren was bedankt_voor ^hoe* ^wat ^waar",
    ),
    "Swedish": Language(
        LATIN,
        "och jag du mig inte inga med utan för alltid aldrig tack på är att det ett innan mina i alla",
        "använd svara skriv prata håll ge visa ange fråga var avrunda förklara ska måste vill föredrar helst tack"
        " snälla bara",
        r"^ing(?:a|en|et)_(?!problem|fara|aning)\w+ undvik kalla_mig sluta jag_är_(?:allergisk|vegan|vegetarian)"
        r" ^(?!jag|han|hon|det|vi)\w+[^r\W]_(?:aldrig|inte|inga)",
        "alltid aldrig från_och_med_nu hädanefter framöver i_fortsättningen varje alla svaren priser* datum tider"
        " belopp"
        " kronor euro svenska engelska formell* kort* punktlist* innan först mitt_godkännande",
        "vill_boka denna detta den_här idag imorgon igår tack_för ^hur ^vad ^när",
    ),
    "Polish": Language(
        LATIN,
        "i w z na nie do mi mnie się proszę zawsze nigdy bez po przed jest że tylko moje zanim wszystkie",
        r"\w{2,}[aeiu]j pisz mów trzymaj bądź proszę musz[ąi] musi powin* mają wolę chcę tylko wymaga*",
        r"nie_\w+[aeiu]j nie_(?:pisz|rób|mów) unikaj mów_(?:do_mnie|mi) zwracaj_się przestań ^bez ^żadnych ^nigdy"
        " jestem_(?:uczulon|wega|wegetaria)* podawaj używaj odpowiadaj pytaj",
        "zawsze nigdy od_teraz odtąd w_przyszłości każd* wszystki* odpowiedzi ceny daty godziny kwoty euro złot* polsku"
        " angielsku formaln* krótk* zwięźle zanim najpierw przed mojej_zgody",
        "anul* dosta* ten tę dzisiaj dziś jutro wczoraj był* dziękuję_za ^ile ^jak* ^gdzie",
    ),
    "Turkish": Language(
        LATIN,
        "ve bir bu bana beni benim lütfen için ile her asla önce hep olarak zaman sadece olsun ver kullanma tut yaz",
        r"lütfen (?:kullan|yaz|ver|tut|göster|sor|konuş|belirt|ol|al|yanıtla|cevapla|açıkla|ekle|et|söyle"
        r"|bildir)(?:[ıiu]n|s[ıu]n)? \w+m[ae]l[ıi] tercih istiyorum sadece gerek*",
        r"\w{2,}m[ae]y[ıi]n (?:kullan|yap|yaz|ver|öner|değiştir|gönder|ekle|sil|dokun|et|al|sun)m[ae] kaçın* hitap"
        r" alerjim bana_\w+_de",
        "her_zaman daima hep asla bundan_(?:sonra|böyle) artık her tüm bütün cevapları* yanıtları* fiyatlar*"
        " tarihleri*"
        " saatleri* euro avro lira* tl türkçe ingilizce resmi kısa madde* önce onay* sormadan",
        "iptal_etmek sipariş* bu bugün yarın dün teşekkür* ^ne kaç nerede",
    ),
    "Indonesian": Language(
        LATIN,
        "saya aku yang dan di dengan untuk tolong jangan selalu dalam tidak pakai gunakan mohon sebelum semua harga"
        " saja",
        "tolong mohon harap gunakan pakai jawab* tulis* tampilkan berikan sebutkan tanya* konfirmasi minta buat harus"
        " lebih_suka"
        " saja jelaskan sertakan",
        "jangan(?!_khawatir) hindari panggil_(?:saya|aku) tidak_(?:usah|boleh) ^tanpa saya_(?:alergi|vegetarian|vegan)",
        "selalu mulai_sekarang seterusnya ke_depan* setiap semua jawaban* harga tanggal rupiah euro bahasa formal"
        " singkat"
        " ringkas poin sebelum dulu persetujuan izin",
        "ini hari_ini besok kemarin tadi terima_kasih_atas berapa ^apa* di_mana",
    ),
    "Danish and Norwegian": Language(
        LATIN,
        "og jeg du mig meg ikke ingen uden uten altid alltid aldrig aldri på er at det før venligst vennligst mine",
        "brug bruk svar skriv hold vis angiv oppgi spørg spør giv gi skal må venligst vennligst foretr* kun bare",
        r"^ikke_\w+ ^ingen_(?!problem*)\w+ undgå unngå kal[dl]_m[ie]g lad_være ^(?!jeg|det|vi)\w+_(?:aldrig?|ikke)",
        "altid alltid aldrig? fremover fra_n[uå] hver* alle svar(?:ene)? priser* kroner euro dansk norsk engelsk kort*"
        " før først u[dt]en_(?:at|å|min)",
        "denne dette i_dag i_morgen i_går har takk?_for ^hv*",
    ),
    "Finnish": Language(
        LATIN,
        "ja on ei en älä aina minulle minua minulta kiitos ennen kuin että vain kaikki ilman",
        "käytä vastaa kirjoita pidä näytä kerro kysy ilmoita anna puhu ole haluan täytyy pitää",
        r"älä(?:kää)?_(?!huoli)\w+ vältä kutsu_minua sinuttele teitittele",
        "aina koskaan jatkossa tästä_lähtien jokai* vastauks* hinnat euroina suomeksi englanniksi lyhy* ennen ensin",
        "tämä* tänään huomenna eilen peru* ^mi[kts]*",
    ),
    "Czech and Slovak": Language(
        LATIN,
        "prosím vždy vždycky mi mě mně ma se sa na v je bez než že nic nič nikdy jen len mého",
        r"\w{2,}[aeu]j(?:te)? piš(?:te)? píš(?:te)? mluv* drž* buď* prosím musí chci chcem",
        r"ne\w{2,}(?:[aeu]j|[aeu]jte|ňte|ň) nepi[šs]* říkej*_mi [tv]ykej* vyhn*",
        "vždy* nikdy odteď odteraz každ* odpově* ceny korun* eur* česky slovensky anglicky stručn* krátk* než nejdřív"
        " souhlasu súhlasu",
        "tento tuto dnes zítra včera byl* zruš* ^kolik ^jak* ^kde",
    ),
    "Romanian": Language(
        LATIN,
        "te vă rog să și în nu mereu fără de cu îmi înainte întotdeauna",
        "rog folose* răspun* scrie* arată* spune* întreabă* păstrează* afișează* trebuie prefer",
        r"^(?:te_rog,?_)?(?:să_)?nu_(?:îmi_|mă_)?(?:folos*|fac[ei]|schimb*|trimite*|rezerv*|modific*) evită ^fără",
        "mereu întotdeauna niciodată de_acum fiecare răspunsuri* prețuri* lei euro română engleză scurt* înainte"
        " acordul",
        "acest* azi astăzi mâine ieri fost anul* ^cât ^unde",
    ),
    "Hungarian": Language(
        LATIN,
        "az és nem ne hogy meg kérlek kérem mindig nekem egy csak előtt nélkül soha",
        r"kérlek kérem használj* válaszolj* írj* add adj* mutas* kérdezz* beszélj* legy[eé]* kell",
        r"ne_(?!aggód*)\w+ kerül[dj]* szólíts* tegez* magázz*",
        "mindig soha ezentúl mostantól minden válasz* árak* forint* euró* magyarul angolul rövid* előtt mielőtt nélkül",
        "ezt ma holnap tegnap volt ^mennyi* ^hol",
    ),
    "Swahili": Language(
        LATIN,
        "tafadhali kwa na ya kila wakati kabla bila mimi yangu",
        "tafadhali jibu tumia andika niulize onyesha",
        "usi(?!jali)[a-z]{3,} niite epuka",
        "kila daima kuanzia_sasa kiswahili kiingereza majibu bei kifupi kabla",
        "hii leo kesho jana asante",
    ),
    "Tagalog": Language(
        LATIN,
        "ang ng sa mo ako ko po na mga lagi laging palagi huwag bago",
        "paki* sumagot gumamit gamitin tanungin isulat dapat",
        "h?u?wag_(?!kang_mag-alala)[a-z]+ tawagin_mo iwasan",
        "(?:pa)?lagi* mula_ngayon bawat tagalog filipino ingles sagot presyo maikli* bago muna",
        "ito bukas kahapon salamat magkano",
    ),
    "Vietnamese": Language(
        LATIN,
        "tôi mình bạn và của là không hãy đừng luôn bằng cho với khi nhé vui lòng dùng trả lời các mọi",
        "hãy vui_lòng xin dùng sử_dụng trả_lời viết ghi hỏi giữ phải nhé muốn thích chỉ nhớ",
        "đừng(?!_lo) tránh gọi_(?:tôi|mình|em|anh|chị)_là không_(?:được|dùng|sử_dụng) xưng dị_ứng ăn_chay",
        "luôn từ_(?:giờ|nay|bây_giờ) mỗi mọi tất_cả câu_trả_lời tiếng_(?:việt|anh) ngắn gọn trang_trọng lịch_sự"
        " trước_khi"
        " bằng_tiền biểu_tượng bằng_(?:đồng|euro|đô|vnd) đơn_vị định_dạng đồng_ý",
        "này hôm_nay ngày_mai hôm_qua đã cảm_ơn bao_nhiêu ở_đâu",
    ),
}
