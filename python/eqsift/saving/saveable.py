"""A fitted model as a file or a pickle. Both hold the same versioned document."""

import os
from typing import Any, Self

from eqsift import _core
from eqsift.results.fitted import check_fitted, is_fitted
from eqsift.saving.document import check_version, write_document
from eqsift.saving.schema import FORMAT, VERSION


class Saveable:
    """For an estimator that can describe its fit as a document, and restore it from one."""

    def _describe(self) -> dict[str, Any]:
        """The document's keys, from `kind` on."""
        raise NotImplementedError

    def _restore(self, document: dict[str, Any]) -> None:
        """Set the fitted attributes. The document may be damaged, so every value is checked."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `eqsift.load` reads. The file holds no rows."""
        write_document(path, self._document())

    def _document(self) -> dict[str, Any]:
        check_fitted(self)
        header = {"format": FORMAT, "version": VERSION, "written_by": f"eqsift {_core.__version__}"}
        return header | self._describe()

    def _pickled_attributes(self) -> dict[str, Any]:
        return dict(vars(self))

    def __getstate__(self) -> dict[str, Any]:
        if not is_fitted(self):
            return self._pickled_attributes()
        document, restored = self._document(), object.__new__(type(self))
        restored._restore(document)
        # What the document does not give back goes beside it: the options, and what others have set.
        attributes = [
            {
                name: value
                for name, value in model._pickled_attributes().items()
                # JSON has no word for the NumPy type of the labels.
                if not name.endswith("_") or name not in vars(copy) or name == "classes_"
            }
            for model, copy in zip(_with_parts(self), _with_parts(restored), strict=True)
        ]
        return {"document": document, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.keys() != {"document", "attributes"}:
            # The attributes themselves: of a model that is not fitted, or was pickled by eqsift 0.1.
            return vars(self).update(state)
        check_version(state["document"])
        self._restore(state["document"])
        for model, attributes in zip(_with_parts(self), state["attributes"], strict=True):
            vars(model).update(attributes)

    def __copy__(self) -> Self:
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy


def _with_parts(model: Saveable) -> list[Saveable]:
    return [model, *vars(model).get("estimators_", ())]
