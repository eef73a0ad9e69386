#pragma once

#include "core/base/result.h"

#include <QImage>
#include <QWidget>

namespace sandpiper {

struct Picture
{
    static constexpr qint64 mostPixels = 50'000'000;

    QImage image; ///< No larger than a screen needs.
    QSize size;   ///< As the file has it.

    /// Whether a file that starts so is in a format that decode() takes. SVG is not, because it can name other files.
    [[nodiscard]] static bool recognises(std::string_view head);

    /// Refuses a picture with too many pixels before unpacking it. Call it off the GUI thread.
    [[nodiscard]] static Result<Picture> decode(std::string_view bytes);

    /// "640 × 480".
    [[nodiscard]] QString sizeText() const;
};

/// Shows a picture whole, made smaller if it must be, on a ground that shows where it is transparent.
class PictureView : public QWidget
{
    Q_OBJECT

public:
    PictureView(const QString &name, const QString &description);

    void setImage(const QImage &image);
    [[nodiscard]] const QImage &image() const { return m_image; }

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    QImage m_image;
    QImage m_fitted;
};

} // namespace sandpiper
