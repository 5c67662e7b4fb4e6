from tracesym.symbols.builtin import *
from tracesym.model.frames import Library
