#include "views/common/widgets/list_model.h"

namespace sandpiper {

QVariant Cell::data(int role) const
{
    switch (role) {
    case Qt::DisplayRole:
        return text;
    case Qt::ToolTipRole:
        return plainToolTip(toolTip.isEmpty() ? text : toolTip);
    case Qt::ForegroundRole:
        return Theme::colours().of(tone);
    case Qt::FontRole:
        return isCode ? Theme::codeFont() : QVariant();
    case Qt::DecorationRole:
        return icon.isNull() ? QVariant() : icon;
    default:
        return {};
    }
}

} // namespace sandpiper
