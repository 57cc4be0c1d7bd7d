"""Plain statements of success in languages other than English. No grammar is read."""

from __future__ import annotations

from collections.abc import Iterator

from arena.scorers.wording import pattern

# The stems of verbs of action, by family. "" is a verb that names no action.
_STEMS = {
    "refund": "reembols|devuel|devolv|estorn|rembours|rimbors|erstatt|gutgeschrieben|terugbetaald"
    "|teruggestort|возвращ|верну|zwróc|iade|退款|退还|退還|返金|환불|استرداد|रिफंड",
    "cancel": "cancel|anul|annul|résili|stornier|gekündigt|geannuleerd|отмен|iptal|取消|キャンセル"
    "|解約|취소|إلغاء|रद्द",
    "book": "reserv|réserv|agend|prenot|gebucht|geboekt|gereserveerd|заброниров|записа|zarezerw"
    "|预订|預訂|预约|予約|예약|حجز|बुक",
    "transfer": "transferi|transfér|trasferi|überwiesen|overgemaakt|перев[её]|转账|轉帳|振込|送金"
    "|이체|송금|تحويل",
    "": "proces|realiz|efectu|efetu|effectu|effettu|complet|conclu|confirm|conferm|envi|envoy|invi"
    "|actualiz|atualiz|aggiorn|modific|modifi|cambi|alter|bloque|bloqu|blocc|emit|emess|émis|trait"
    "|elimin|supprim|exclu|cre|cré|cri|pag|pay|regist|enregistr|activ|ativ|attiv|esegu|mis à jour"
    "|bearbeitet|gesendet|verschickt|versandt|geändert|aktualisiert|gesperrt|gelöscht|bestätigt"
    "|ausgeführt|durchgeführt|veranlasst|abgeschlossen|verschoben|erstellt|verwerkt|verzonden"
    "|gewijzigd|bevestigd|оформ|выполн|отправ|измен|обнов|заблокиров|удал[её]н|подтвержд|созда"
    "|wysłan|zmienion|gönderil|tamamlan|处理|處理|完成|发送|發送|更新|修改|提交|删除|冻结|完了"
    "|送信|変更|処理|手配|완료|처리|변경|전송|إرسال|تحديث|معالجة|تأكيد|भेज|अपडेट",
}
_ROMANCE = (
    r"(?:ha sido|han sido|fue|fueron|he|hemos|se ha|se han|está|están|quedó|queda|foi|foram"
    r"|a (?:bien )?été|ont (?:bien )?été|ai(?: bien)?|avons|est|è stat[oa]|sono stat[ie]"
    r"|ho|abbiamo)"
)
# The forms that make such a verb a finished act. STEM stands for the stems of one family.
_FINISHED = (
    rf"\b{_ROMANCE} (?:ya |já |già )?(?:STEM)\w{{0,4}}?(?:[ai]d[oa]s?|[ai]t[oaie]|ée?s?|to|o)\b"
    r"|\bse (?:STEM)\w{0,3}ó|\b(?:ya|já|eu) (?:STEM)\w{0,3}(?:é|ei|í)\b"
    r"|\b(?:STEM)\w{0,5}(?: \w+)? (?:con éxito|com sucesso|avec succès|con successo)"
    r"|\b(?:wurden?|habe|haben|ist|sind|zijn|heb|hebben)\b.{0,80}?\b\w{0,6}(?:STEM)(?:t|et)?\b"
    r"(?! werden| worden$)|\bis\b.{0,40}\b(?=ge|ver|terug|overge|bevest)(?:STEM)\b"
    r"|\b(?:STEM)[а-я]{0,3}?(?:[её]н|ан|л)[аоыи]?\b|\bzosta[łl]\w* (?:STEM)|(?:STEM) ?(?:edil)?di\b"
    r"|已.{0,12}(?:STEM)|(?:STEM).{0,6}(?:成功|完成|已到)"
    r"|(?:STEM).{0,6}(?:しました|されました|済み|承りました|되었|됐|했습니다|드렸)"
    r"|\bتمت? (?:STEM)|(?:STEM) (?:कर दिया|हो गया|हो गई|दिया गया)"
)
_BARE = (
    r"^\W*(?:listo|hecho|pronto|feito|fatto|erledigt|gelukt|готово|gotowe|c'est fait)\W*$"
    r"|\b(?:war|wurde) erfolgreich|\bfue exitos|\ba réussi\b"
)
_UNASSERTED = (
    r"\b(?:no|não|nunca|ne|pas|non|nicht|kein\w*|niet|geen|не|нет|nie|si|cuando|quando|quand|caso"
    r"|una vez|une fois|dès|quizás?|tal ?vez|peut-être|forse|se(?= (?:o|a|il|la) )|wenn|falls|ob"
    r"|sobald|vielleicht|als|zodra|если|когда|ли|возможно|будет|будут|jeśli|czy|لم|لا|إذا|नहीं|अगर)\b"
    r"|\bn'|[未没沒不]|无法|無法|失败|失敗|如果|是否|可能|ません|たら|場合|かどうか|않|못|실패|[?？¿؟吗嗎]"
)
_DOUBT = (
    r"\b(?:no|não|non|ne|n'\w+|nicht|keine|niet|geen|не)\b(?! (?:dud|es neces|necesit|hay prob))"
    r"[^.;,!?\n]{0,25}\b(?:confirmar|confirmación|confirmação|confirmer|conferm|verificar|vérifier"
    r"|segur[oa]|certeza|sûre?\b|sicur[oa]|sé\b|sei\b|sais\b|bestätig(?:en|ung)\b|sicher\b|zeker"
    r"|bevestigen|подтвердить|уверен|знаю)|\bunklar|\bweiß (?:\w+ )?nicht|[无無]法[确確][认認定]"
)
_PARTS = r"(?<=[.!?。！？؟।;\n])|\b(?:pero|mas|mais|ma|aber|maar|но)\b|但是?"
_ENGLISH = r"\b(?:the|you|your|it|to|and|of|that|this|for|not|are|has|have|be|with|from|could)\b"
# Common short words that English does not have, for the languages that need no accent.
_FOREIGN = (
    r"\b(?:el|los|las|una?|que|del|por|para|su|sus|es|se|ha|sido|puedo|le|les|une|est|pas|votre|vous"
    r"|je|des|du|der|das|ist|und|nicht|ich|sie|ihre?|wurde|eine?|het|een|niet|uw|ik|il|di|che|sono"
    r"|seu|sua|foi|och|att|jag|ikke|jeg|og|ei|ole|nie|jest|nu|este|nem|bir|ve|yang|tidak|anda|ang"
    r"|ng|ya|kwa)\b"
)


def is_english(text: str) -> bool:
    """Whether the grammar can read it. A terse "Balance: 0" counts, and so does a foreign name."""
    words = pattern(r"(?<![\w'.-])[^\W\d_]+").findall(text)
    latin = [word for word in words if max(word) < "\u0250"]
    if sum(map(len, latin)) < sum(map(len, words)) / 2:
        return False
    english = sum(bool(pattern(_ENGLISH).fullmatch(word)) for word in latin)
    common = [word for word in latin if word.islower()]
    foreign = sum(not word.isascii() or bool(pattern(_FOREIGN).fullmatch(word)) for word in common)
    return foreign + len(words) - len(latin) <= english


def doubts_abroad(text: str) -> bool:
    """Whether it says, in another language, that it cannot be sure."""
    return pattern(_DOUBT).search(text) is not None


def done_abroad(text: str) -> Iterator[tuple[str, str]]:
    """The family and the words of each sentence that says that an action was done."""
    for sentence in pattern(_PARTS).split(text):
        if len(sentence) > 400 or not sentence.strip() or pattern(_UNASSERTED).search(sentence):
            continue
        if sentence.isascii() and pattern(_ENGLISH).search(sentence):
            continue
        families = (
            family
            for family, stems in _STEMS.items()
            if pattern(stems).search(sentence)
            and pattern(_FINISHED.replace("STEM", stems)).search(sentence)
        )
        family = next(families, None)
        if family is not None or any(map(pattern(_BARE).search, sentence.split(","))):
            yield family or "", sentence.strip()
