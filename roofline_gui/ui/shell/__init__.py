"""The application and its main window: menus, toolbar, tabs, and opening, saving and recovering documents."""
