#pragma once

#include "core/base/formats/text_encoding.h"

#include <QComboBox>

namespace sandpiper {

/// Offers the common text encodings, and takes the name of any other.
class EncodingChoice : public QComboBox
{
    Q_OBJECT

public:
    explicit EncodingChoice(const QString &name);

    [[nodiscard]] Result<TextEncoding> encoding() const;
    void showEncoding(const TextEncoding &encoding);

Q_SIGNALS:
    /// The user has picked an encoding from the list, or typed a name and pressed Enter.
    void chosen();
};

} // namespace sandpiper
