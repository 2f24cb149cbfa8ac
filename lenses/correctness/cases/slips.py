FIELDS = [
    "name",
    "email"  # expect: missing-comma
    "phone",
]
NOTICES = [
    "Welcome",
    "Your parcel has left "  # harmless: missing-comma
    "the depot",
]

if WINDOWS:
    def home():
        return "profile"
else:
    def home():  # harmless: redefinition
        return "home"


class Depot:
    def close(self):
        self.is_open = False

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, size):  # harmless: redefinition
        self._size = size

    def close(self):  # expect: redefinition
        self.is_open = True


class Van:
    def close(self):  # harmless: redefinition
        self.is_locked = True
