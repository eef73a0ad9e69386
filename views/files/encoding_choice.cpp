#include "views/files/encoding_choice.h"

#include <QLineEdit>

namespace sandpiper {

EncodingChoice::EncodingChoice(const QString &name)
{
    setObjectName(name);
    setAccessibleName(tr("Text encoding"));
    setToolTip(tr("The encoding of files that have no byte order mark. You can type any name that iconv knows."));
    setEditable(true);
    setInsertPolicy(NoInsert);
    addItems({"UTF-8", "WINDOWS-1252", "ISO-8859-1", "WINDOWS-1250", "WINDOWS-1251", "UTF-16LE", "UTF-16BE", "CP932",
              "GB18030", "BIG5", "EUC-KR"});
    connect(this, &QComboBox::activated, this, &EncodingChoice::chosen);
    connect(lineEdit(), &QLineEdit::returnPressed, this, &EncodingChoice::chosen);
}

Result<TextEncoding> EncodingChoice::encoding() const
{
    return TextEncoding::named(currentText().toStdString());
}

void EncodingChoice::showEncoding(const TextEncoding &encoding)
{
    const QString name = QString::fromStdString(encoding.name());
    setCurrentIndex(findText(name));
    setEditText(name);
}

} // namespace sandpiper
