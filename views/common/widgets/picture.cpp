#include "views/common/widgets/picture.h"

#include "views/common/theme.h"

#include <QBuffer>
#include <QImageReader>
#include <QPainter>
#include <QScrollBar>
#include <QtEndian>

namespace sandpiper {
namespace {

constexpr int pictureMargin = 12;

QByteArray pictureFormatOf(std::string_view head)
{
    if (head.starts_with("\x89PNG\r\n\x1a\n"))
        return "png";
    if (head.starts_with("\xff\xd8\xff"))
        return "jpeg";
    if (head.starts_with("GIF87a") || head.starts_with("GIF89a"))
        return "gif";
    if (head.size() > 12 && head.starts_with("RIFF") && head.substr(8, 4) == "WEBP")
        return "webp";
    return head.size() > 14 && head.starts_with("BM") && head.substr(6, 4) == std::string(4, '\0') ? "bmp" : "";
}

/// Packed text and colour profiles can unpack to gigabytes, however few the pixels are.
QByteArray withoutPackedChunks(std::string_view png)
{
    constexpr size_t signatureSize = 8;
    constexpr size_t frameSize = 12;
    QByteArray kept = QByteArrayView(png).first(signatureSize).toByteArray();
    for (png.remove_prefix(signatureSize); png.size() >= frameSize;) {
        const std::string_view chunk = png.substr(0, frameSize + qFromBigEndian<quint32>(png.data()));
        if (const std::string_view type = chunk.substr(4, 4); type != "zTXt" && type != "iTXt" && type != "iCCP")
            kept.append(chunk);
        png.remove_prefix(chunk.size());
    }
    return kept;
}

} // namespace

bool Picture::recognises(std::string_view head)
{
    const QByteArray format = pictureFormatOf(head);
    return !format.isEmpty() && QImageReader::supportedImageFormats().contains(format);
}

Result<Picture> Picture::decode(std::string_view bytes)
{
    const Failure damaged = fail(ErrorKind::Malformed, QObject::tr("This picture is damaged.").toStdString());
    if (!recognises(bytes))
        return damaged;
    const QByteArray format = pictureFormatOf(bytes);
    QBuffer buffer;
    buffer.setData(format == "png" ? withoutPackedChunks(bytes) : QByteArrayView(bytes).toByteArray());
    QImageReader reader(&buffer, format);
    reader.setAutoDetectImageFormat(false);
    reader.setAutoTransform(true);

    Picture picture{{}, reader.size()};
    if (picture.size.isEmpty())
        return damaged;
    if (qint64(picture.size.width()) * picture.size.height() > maxPixels)
        return fail(ErrorKind::TooLarge,
                    QObject::tr("This picture is too large to show: it has %1 pixels, and the limit is %2 million.")
                        .arg(picture.sizeText())
                        .arg(maxPixels / 1'000'000)
                        .toStdString());
    if (!reader.read(&picture.image))
        return damaged;
    constexpr QSize maxKeptSize(2560, 2560);
    if (picture.image.size().boundedTo(maxKeptSize) != picture.image.size())
        picture.image = picture.image.scaled(maxKeptSize, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    return picture;
}

QString Picture::sizeText() const
{
    return QString("%1 × %2").arg(size.width()).arg(size.height());
}

PictureView::PictureView(const QString &name, const QString &description)
{
    setObjectName(name);
    setAccessibleName(description);
}

void PictureView::setImage(const QImage &image, Fit fit)
{
    if (image == m_image)
        return;
    m_image = image;
    m_fit = fit;
    m_fitted = {};
    setVerticalScrollBarPolicy(fit == Fit::Width ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
    verticalScrollBar()->setValue(0);
    fitScrollBar();
    viewport()->update();
}

QSize PictureView::fittedSize() const
{
    QSize room = viewport()->size() - 2 * QSize(pictureMargin, pictureMargin);
    if (m_fit == Fit::Width)
        room.setHeight(m_image.height());
    return m_image.size().scaled(m_image.size().boundedTo(room), Qt::KeepAspectRatio).expandedTo({1, 1});
}

void PictureView::fitScrollBar()
{
    verticalScrollBar()->setRange(0, fittedSize().height() + 2 * pictureMargin - viewport()->height());
    verticalScrollBar()->setPageStep(viewport()->height());
    verticalScrollBar()->setSingleStep(fontMetrics().height());
}

void PictureView::resizeEvent(QResizeEvent *)
{
    fitScrollBar();
}

void PictureView::paintEvent(QPaintEvent *)
{
    if (m_image.isNull())
        return;
    QRect place({}, fittedSize());
    place.moveTo((viewport()->width() - place.width()) / 2, pictureMargin - verticalScrollBar()->value());
    if (const QSize pixels = place.size() * devicePixelRatio(); m_fitted.size() != pixels)
        m_fitted = m_image.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);

    QPainter painter(viewport());
    painter.fillRect(place.adjusted(-1, -1, 1, 1), Theme::colours().border);
    painter.drawImage(place, m_fitted);
}

} // namespace sandpiper
