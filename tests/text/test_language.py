import inspect

import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._document import blocks
from openbook._text.language import detect_language, is_language

PROSE = {
    "en": "Employees get thirty days of paid leave a year, and may carry five of them over.",
    "de": "Die Mitarbeiter haben im Jahr dreißig Tage Urlaub und können fünf davon übertragen.",
    "fr": "Les salariés ont droit à trente jours de congés par an et peuvent en reporter cinq.",
    "es": "Los empleados tienen treinta días de vacaciones al año y pueden guardar cinco para el siguiente.",
    "it": "I dipendenti hanno trenta giorni di ferie all'anno e possono rinviarne cinque per il successivo.",
    "pt": "Os funcionários têm trinta dias de férias por ano e não podem transferir mais do que cinco.",
    "nl": "Werknemers hebben dertig dagen vakantie per jaar en kunnen er vijf van meenemen naar het volgende.",
    "sv": "De anställda har trettio dagars semester per år och kan spara fem av dem till nästa år.",
    "pl": "Pracownicy mają prawo do trzydziestu dni urlopu w roku i mogą przenieść pięć z nich na kolejny.",
    "tr": "Çalışanların her yıl için otuz gün izin hakkı vardır ve bu sürenin beş günü sonraki yıla aktarılabilir.",
    "ru": "Сотрудники имеют право на тридцать дней отпуска в год и могут перенести пять из них.",
    "zh": "员工每年享有三十天带薪年假，请在 Workday 系统中提交申请。",
    "ja": "社員は年間三十日の有給休暇を取得できます。",
    "ko": "직원은 매년 삼십 일의 유급 휴가를 사용할 수 있습니다.",
    "th": "พนักงานมีสิทธิลาพักร้อนได้ปีละสามสิบวัน",
    "ar": "يحق للموظفين الحصول على ثلاثين يوما من الإجازة المدفوعة في السنة.",
    "he": "העובדים זכאים לשלושים ימי חופשה בתשלום בכל שנה.",
    "hi": "कर्मचारियों को हर साल तीस दिन की छुट्टी मिलती है और वे पांच दिन आगे ले जा सकते हैं।",
    "vi": "Nhân viên được nghỉ ba mươi ngày có lương mỗi năm và có thể chuyển năm ngày sang năm sau. Đơn xin nghỉ "
    "phải được gửi cho người quản lý trước ít nhất hai tuần để sắp xếp công việc.",
}


@pytest.mark.parametrize("language", PROSE)
def test_prose_is_recognised(language):
    assert detect_language(PROSE[language]) == language


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Refunds take 5 days.",
        "Hotel cap Oslo",
        inspect.getsource(blocks),
        "func main() {\n\tvar de, la, en int\n\tfmt.Println(de, la, en)\n}\n" * 20,
        "SELECT id, nome FROM tabela WHERE valor IS NOT NULL\nORDER BY id DESC\n",
        "".join(f"2024-03-01 10:00:{n:02} INFO kube-proxy sync ok dur={n}ms\n" for n in range(60)),
        "".join(f"| {n} | {n * 3.7:.2f} | Köln | {n % 7} |\n" for n in range(200)),
        "Giulia Rossi\nJan de Vries\nPiotr Kowalski\nAnna Svensson\nLuis Ortega\n",
        "# 初始化\n" + "total = price * count + tax(price)\n" * 40,
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_foreign_prose_is_english(text):
    assert detect_language(text) == "en"


def test_an_english_preface_does_not_decide():
    assert detect_language(f"{PROSE['en']}\n" * 40 + f"{PROSE['de']}\n" * 400) == "de"


def test_only_iso_639_1_codes_are_languages():
    assert [code for code in ("de", "zh", "xx", "DE", "german", "") if is_language(code)] == ["de", "zh"]


@given(st.text(st.characters() | st.sampled_from(list("abc \ud800\x00"))))
def test_any_text_gets_a_language(text):
    assert is_language(detect_language(text))
