"""A few letters to begin with."""

from .office import Office


def rtf(title: str, *paragraphs: str) -> bytes:
    def escaped(text: str) -> str:
        # RTF writes a character as a signed 16-bit number.
        return "".join(rf"\u{(ord(letter) + 0x8000) % 0x10000 - 0x8000}?" for letter in text)

    body = "".join(rf"\pard\sa200\sl360\slmult1\fs26 {escaped(text)}\par" for text in paragraphs)
    return rf"{{\rtf1\ansi\paperw11906\paperh16838\pard\qc\sa480{{\b\fs40 {escaped(title)}}}\par{body}}}".encode()


NOTICE = rtf(
    "关于开展年度档案整理工作的通知",
    "各科室：",
    "为做好年度收发文归档，请于本月底前清点本科室的来文与发文，并将附件目录报送办公室。",
    "纸质文件请按文号排列；电子文件请保留原始格式，不要转换或压缩。",
    "特此通知。",
)
# As Excel saves it on a Chinese Windows.
LIST = "科室,来文,发文,负责人\n办公室,128,96,李娜\n财务科,74,31,王强\n人事科,52,47,张敏\n".encode("gbk")
REPLY = rtf(
    "Quotation for archive shelving",
    "Thank you for your offer. We accept it for twelve bays, to be delivered before the end of the quarter.",
    "Please confirm the date of delivery a week in advance.",
)
LETTERS = [
    ("outgoing", "Order of archive shelving", "Northfield Storage Ltd", {"Acceptance.doc": REPLY}),
    ("incoming", "年度档案整理通知", "市档案局", {"通知.doc": NOTICE, "各科室文件数量.csv": LIST}),
]


def fill(office: Office) -> None:
    for direction, subject, party, files in LETTERS:
        letter = {"id": office.register.add_letter(direction, subject, party), "direction": direction}
        for name, content in files.items():
            office.attach(letter, name, "Li Na", [content], len(content))
