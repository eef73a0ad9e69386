#pragma once

#include "core/base/result.h"

#include <QAbstractScrollArea>
#include <QImage>

namespace sandpiper {

struct Picture
{
    static constexpr qint64 maxPixels = 50'000'000;

    QImage image; ///< No larger than a screen needs.
    QSize size;   ///< As the file has it.

    /// Returns whether a file that starts with `head` is in a format that decode() takes. SVG is not, because it can
    /// name other files.
    [[nodiscard]] static bool recognises(std::string_view head);

    /// Decodes a picture, but refuses one with too many pixels before unpacking it. Call it off the GUI thread.
    [[nodiscard]] static Result<Picture> decode(std::string_view bytes);

    /// Returns the size as text, such as "640 × 480".
    [[nodiscard]] QString sizeText() const;
};

/// Shows a picture, made smaller if it must be, on a ground that shows where it is transparent.
class PictureView : public QAbstractScrollArea
{
    Q_OBJECT

public:
    enum class Fit { Whole, Width };

    PictureView(const QString &name, const QString &description);

    void setImage(const QImage &image, Fit fit = Fit::Whole);
    [[nodiscard]] const QImage &image() const { return m_image; }

protected:
    void paintEvent(QPaintEvent *event) override;

    void resizeEvent(QResizeEvent *event) override;

private:
    [[nodiscard]] QSize fittedSize() const;
    void fitScrollBar();

    Fit m_fit = Fit::Whole;
    QImage m_image;
    QImage m_fitted;
};

} // namespace sandpiper
